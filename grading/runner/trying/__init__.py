"""A student's Run: try the code on an instance that may be shown, or on a typed call. Nothing here is graded."""
