# The packages that conda-forge builds better: CPU torch, spaCy's models, Detectron2 and dlib.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - setuptools<82  # Detectron2 imports pkg_resources
  - detectron2
  - dlib=20.*=cpu*
  - face_recognition_models
  - pycocotools
  - pytorch-cpu>=2.10,<2.15
  - scikit-image>=0.26
  - spacy>=3.8.16,<3.9
  - spacy-model-en_core_web_lg=3.8
  - spacy-model-en_core_web_sm
  - streamlit>=1.65
  - timm>=1.0.27
  - torchvision>=0.25
  - transformers>=5.17,<5.40
