"""The process that draws: each request is a line of JSON, and each reply a status, a length and the image.

vl-convert holds Python's global lock while it works, which in the server's own process would stall every request.
"""

import json
import signal
import struct
import sys

import vl_convert

HEADER = struct.Struct("!?Q")
PNG_SCALE = 2


def paint(spec: str, format: str) -> bytes:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return svg.encode() if format == "svg" else vl_convert.svg_to_png(svg, scale=PNG_SCALE)


def main() -> None:
    """Ends when the parent closes the pipe, however it died."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    paint(json.dumps({"data": {"values": [{}]}, "mark": "point"}), "svg")  # loads Vega while the parent gathers rows
    for line in sys.stdin.buffer:
        format, spec = line.decode().split(" ", 1)
        try:
            succeeded, reply = True, paint(spec, format)
        except ValueError as error:
            succeeded, reply = False, str(error).encode()
        sys.stdout.buffer.write(HEADER.pack(succeeded, len(reply)) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
