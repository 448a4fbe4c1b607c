"""Results as files: spreadsheets, JSON, overlay images and COCO."""
