"""One part against its drawing. Start reading at `workpieces`."""
