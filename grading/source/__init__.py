"""Read Python source without running it. This package needs only the standard library."""

from grading.source.names import (
    DEFINITIONS,
    IMPORTS,
    SETTER_NAME,
    BareCall,
    Names,
    first_line,
    is_main_guard,
    root_name,
)
