"""LTI 1.3: signing in from an LMS, and sending grades back. Only `protocol` needs the `lti` extra."""
