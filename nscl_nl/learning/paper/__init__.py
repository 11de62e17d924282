"""`nscl train --recipe paper`: the concepts and the parser, learned together from images, questions and answers."""
