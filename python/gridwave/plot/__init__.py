"""Pictures. They need Matplotlib, which the extra [plot] brings."""

from ._field import field

__all__ = ["field"]
