"""Adds fields to an object in Kubernetes' protobuf encoding, and leaves its other bytes alone.

Protobuf merges a message that occurs twice: lists are joined, and other values are replaced. So an
object can be changed without its schema, by appending to it.
"""

MEDIA_TYPE = "application/vnd.kubernetes.protobuf"
PREFIX = b"k8s\x00"
_LENGTH_DELIMITED = 2
_OBJECT_FIELD = 2  # Of the envelope, all of whose fields are length-delimited.


def field(number: int, *parts: bytes | str) -> bytes:
    """Encode a string, or a message that consists of the given fields."""
    value = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(len(value)) + value


def appended(envelope: bytes, *fields: bytes) -> bytes:
    """Append fields to the object in an API server's answer. Raises `ValueError` if it has none."""
    position = len(PREFIX) if envelope.startswith(PREFIX) else len(envelope)
    while position < len(envelope):
        tag, length_at = _read_varint(envelope, position)
        length, start = _read_varint(envelope, length_at)
        end = start + length
        if tag >> 3 == _OBJECT_FIELD:
            changed = field(_OBJECT_FIELD, envelope[start:end], *fields)
            return envelope[:position] + changed + envelope[end:]
        position = end
    raise ValueError("the API server's answer is not an object in protobuf")


def _varint(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
    )


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Return the number at `position`, and the position after it."""
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    raise ValueError("the API server's answer is cut short")
