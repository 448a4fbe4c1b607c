"""What an index stores: its files, its deltas, and the catalogue's shapes and lookalikes."""
