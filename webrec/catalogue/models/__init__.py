from webrec.catalogue.models.files import Export, SourceFile, TableRow, Upload, View
from webrec.catalogue.models.indexes import Artefact, Index, Manifest
from webrec.catalogue.models.parts import NAME_LENGTH, Catalogue, FaceImage, Part, Revision, Tag, engine_part

__all__ = [
    "NAME_LENGTH",
    "Artefact",
    "Catalogue",
    "Export",
    "FaceImage",
    "Index",
    "Manifest",
    "Part",
    "Revision",
    "SourceFile",
    "TableRow",
    "Tag",
    "Upload",
    "View",
    "engine_part",
]
