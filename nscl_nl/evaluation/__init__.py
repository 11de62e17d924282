"""Multiple-choice VQA and VQS evaluation."""
