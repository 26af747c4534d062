"""The students' client. It needs only Python 3.9, and `client_file` serves it as one file."""
