"""What the pages and endpoints of all apps share."""
