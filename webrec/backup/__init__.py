"""A whole installation as one ZIP that any later version restores, into either kind of database and storage.

webrec-backup.json      the format's version, the migrations that had been applied, and each table's last id
rows/APP.MODEL.jsonl    a row a line, as the model was at those migrations
files/NAME              the stored files that those rows name
secret-key              the generated key, if there is one
"""

HEAD = "webrec-backup.json"
FORMAT_VERSION = 1
SECRET_KEY = "secret-key"
