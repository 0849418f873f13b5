"""UDPipe's REST protocol, and a page to paste text into. This needs the extra `server`."""
