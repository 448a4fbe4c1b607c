from webrec.catalogue.models.files import Export, SourceFile, TableRow, Upload, View
from webrec.catalogue.models.indexes import Artefact, Index, Manifest
from webrec.catalogue.models.parts import NAME_LENGTH, Catalogue, Part, Revision, Tag

__all__ = [
    "NAME_LENGTH",
    "Artefact",
    "Catalogue",
    "Export",
    "Index",
    "Manifest",
    "Part",
    "Revision",
    "SourceFile",
    "TableRow",
    "Tag",
    "Upload",
    "View",
]
