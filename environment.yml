channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - setuptools<82  # Detectron2 imports pkg_resources
  - pytorch-cpu
  - torchvision
  - detectron2
  - spacy
  - spacy-model-en_core_web_sm
  - faiss-cpu
  - transformers
  - timm
  - streamlit
  - pycocotools
  - scikit-image
