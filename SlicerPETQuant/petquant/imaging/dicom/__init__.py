"""DICOM image series, PET headers, segmentations and structure sets."""
