"""Find flat parts in photos, from one drawing or photo of each.

from recognition import Index, read_image, read_parts, recognize

index = Index.train(read_parts("models"))
for detection in recognize(index, read_image("scene.jpg")).detections:
    print(detection.part, detection.score, detection.centre)
"""

import lazy_loader

# A name is imported on first use, so a program that needs only records starts at once. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
