"""A flat world in CLEVR's formats: red and blue squares and discs in a row, with questions on them."""

import json
import random

from PIL import Image, ImageDraw

VALUES = {"color": ("red", "blue"), "shape": ("cube", "sphere")}
WORDS = [word for values in VALUES.values() for word in values]
SIZE, RADIUS = (480, 320), 24


def objects(draw):
    """From left to right."""
    places = sorted(draw.sample(range(60, 440, 60), draw.randint(2, 4)))
    return [
        {attribute: draw.choice(values) for attribute, values in VALUES.items()}
        | {"pixel_coords": [x, draw.randint(100, 220), 8.0], "3d_coords": [0, 0, 0.35]}
        for x in places
    ]


def questions(things, draw):
    def having(word):
        return {number for number, thing in enumerate(things) if word in thing.values()}

    def named(word):
        return word if word in VALUES["shape"] else f"{word} thing"

    for word in WORDS:
        other = draw.choice(WORDS)
        yield f"How many {named(word)}s are there?", len(having(word))
        yield f"Are there more {named(word)}s than {named(other)}s?", len(having(word)) > len(having(other))
        yield f"Are there fewer {named(word)}s than {named(other)}s?", len(having(word)) < len(having(other))
        yield f"a {named(word)}", bool(having(word))
        if len(having(word)) == 1:
            (anchor,) = having(word)
            attribute = "shape" if word in VALUES["color"] else "color"
            on_the_left = sum(number < anchor for number in having(other))
            yield f"What {attribute} is the {named(word)}?", things[anchor][attribute]
            yield f"How many {named(other)}s are left of the {named(word)}?", on_the_left
            yield f"There is a {named(word)}; is there a {named(other)} left of it?", on_the_left > 0


def write(folder, images):
    """With the labels and the programs that official files have."""
    draw, scenes, asked = random.Random(0), [], []
    (folder / "images").mkdir(parents=True)
    for number in range(images):
        things, name, image = objects(draw), f"CLEVR_train_{number:06}.png", Image.new("RGB", SIZE, "gray")
        for thing in things:
            x, y, _ = thing["pixel_coords"]
            pen, corners = ImageDraw.Draw(image), (x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS)
            (pen.rectangle if thing["shape"] == "cube" else pen.ellipse)(corners, thing["color"])
        image.save(folder / "images" / name)
        scenes.append({"image_filename": name, "objects": things, "relationships": {"left": []}})
        for text, answer in questions(things, draw):
            program = [{"function": "count" if type(answer) is int else "exist"}]
            record = {"image_filename": name, "question": text, "answer": answer, "program": program}
            asked.append(record | {"question_index": 100 + len(asked), "question_family_index": 0})
    (folder / "scenes.json").write_text(json.dumps({"scenes": scenes}))
    (folder / "questions.json").write_text(json.dumps({"questions": asked}))
    return scenes
