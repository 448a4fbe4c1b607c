"""Pages on which a method shows its own workings.

A method's module here bears its name (`five_lines` for "five-lines"), and defines any of these functions. Each returns
the context for templates/panels/MODULE/part.html, training.html or scene.html, which extend panels/panel.html or,
for a scene, panels/scene.html. That lists the detections and the passes; `wanted` is the detection to open at.

    part_panel(part: Part, artefact: Artefact | None, query: QueryDict)
    training_panel(artefact: Artefact, query: QueryDict)
    scene_panel(shown: Pass, wanted: Found, query: QueryDict)

`Part` and `Artefact` are the engine's. A part is named by its key, which the tags `part_name` and `part_link` turn into
what users call it. `part_panel` gets the active index's artefact only if that was trained on the part as it is now.
"""
