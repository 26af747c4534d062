"""Comments beside the lines of a submission: staff's remarks, students' questions, and notes about a mistake."""
