"""From a question's programs to an answer, with the prior and the vision-language model."""
