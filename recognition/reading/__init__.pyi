from .bundles import Member as Member, is_junk as is_junk, open_bundle as open_bundle
from .contents import Contents as Contents, Shape as Shape
from .drawings.strokes import check_finite as check_finite
from .faces import with_face as with_face
from .files import MAX_FILE_BYTES as MAX_FILE_BYTES, blaming as blaming
from .images import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from .models import (
    OPTIONS_FILE as OPTIONS_FILE,
    examine as examine,
    is_model_file as is_model_file,
    is_view as is_view,
    part_names as part_names,
    shape_names as shape_names,
    stored_options as stored_options,
)
from .options import MM_PER_UNIT as MM_PER_UNIT, ROLES as ROLES, ImportOptions as ImportOptions
from .photos.sam.weights import is_downloading as is_downloading
from .privacy import without_location as without_location
from .sizes import (
    NO_UNIT as NO_UNIT,
    believed_unit as believed_unit,
    in_unit as in_unit,
    length_text as length_text,
    scale_text as scale_text,
    size_of as size_of,
    size_warning as size_warning,
)
from .tables import (
    PART_HEADINGS as PART_HEADINGS,
    TABLE_SUFFIXES as TABLE_SUFFIXES,
    Rows as Rows,
    folded as folded,
    read_rows as read_rows,
)
