"""VQA files about the sample photos."""

import json
import shutil

SHOWN = {
    "chelsea.png": "cat",
    "coffee.png": "cup",
    "motorcycle_left.png": "motorcycle",
    "astronaut.png": "person",
    "camera.png": "person",
}
NOUNS = sorted(set(SHOWN.values()))


def write_questions(photos, folder):
    (images := folder / "photos").mkdir()
    questions, notes = [], []
    for image, (name, shown) in enumerate(SHOWN.items()):
        shutil.copy(photos / name, images / f"{'COCO_val2014_' * (image % 2)}{image:012d}.jpg")
        for noun in NOUNS:
            ids, answer = {"question_id": len(questions), "image_id": image}, "yes" if noun == shown else "no"
            questions.append(
                {**ids, "question": f"Is there a {noun}?", "multiple_choices": ["<b>red", "yes", "2", "no"]}
            )
            votes = [{"answer": answer}] * 2 + [{"answer": "maybe"}] * 8
            notes.append({**ids, "multiple_choice_answer": answer, "answer_type": "yes/no", "answers": votes})
    (folder / "q.json").write_text("\ufeff" + json.dumps({"questions": questions}, indent=1).replace("\n", "\r\n"))
    (folder / "a.json").write_text(json.dumps({"annotations": notes}))
    return folder / "q.json", folder / "a.json", images
