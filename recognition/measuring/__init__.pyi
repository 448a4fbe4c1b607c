from .calibration.exif import focal_length_of as focal_length_of
from .calibration.markers import scale_from_markers as scale_from_markers
from .calibration.sheets import PAGE_KINDS as PAGE_KINDS, markers_pdf as markers_pdf
from .limits import BAR as BAR, THICKNESSES as THICKNESSES, TOLERANCES as TOLERANCES
from .naming import NamedParts as NamedParts
from .wording import hole_text as hole_text
