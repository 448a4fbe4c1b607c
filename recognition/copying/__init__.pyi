from .contours import Contour as Contour
from .copies import Copied as Copied, Copy as Copy, copy_objects as copy_objects
from .dxf import dxf_of as dxf_of
