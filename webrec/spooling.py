"""waitress writes a request to disk before Django sees it, and if that fails it hangs up without a word."""

import io

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.receiver import FixedStreamReceiver

from webrec.faults import has_room_for_upload


def drop_uploads_without_room() -> None:
    """Their bodies are read and forgotten, so that the client gets the answer of `middleware.DiskReserve`."""
    HTTPChannel.parser_class = _Parser


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        is_upload = self.content_length and self.headers.get("CONTENT_TYPE", "").startswith("multipart/form-data")
        if is_upload and not has_room_for_upload(self.content_length):
            self.body_rcv = FixedStreamReceiver(self.content_length, _Nowhere())


class _Nowhere(io.BytesIO):
    def append(self, data: bytes) -> None:
        pass

    def getfile(self) -> io.BytesIO:
        return self
