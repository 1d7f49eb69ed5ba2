"""Drops training rows whose spectrum contradicts their label. Nothing is relabelled, and no scored row is touched."""

import numpy as np

from mpviewer.library.labelled import Library
from mpviewer.model.preprocessing import Preprocessing, normalised

REFERENCE_SET = "primpke_raw"
NITRILE = (2228, 2248)  # cm⁻¹
PAINT_BINDER = "primpke_polyvinylacetate"  # labelled `other`, but it is the binder of vinyl paints


def curated(library: Library) -> Library:
    """The library without those rows."""
    settings = Preprocessing()
    shapes = normalised(library.wavenumber, library.absorbance, settings)[0].numpy()
    centre, _ = settings.grid

    def resembles(material: str, span: tuple[float, float]) -> np.ndarray:
        """Each row's best correlation, within the span, with the reference set's spectra of the material."""
        part = shapes[:, (centre > span[0]) & (centre < span[1])] + 1e-9
        part /= np.linalg.norm(part, axis=1, keepdims=True)
        return (part @ part[(library.source == REFERENCE_SET) & (library.material == material)].T).max(1)

    # Sets that were labelled by recycling code hold ABS among their PS, and ABS and PE among their PVC.
    nitrile = shapes[:, (centre > NITRILE[0]) & (centre < NITRILE[1])].mean(1) > 0.2
    contradicted = (library.material == "PS") & (nitrile | (resembles("PS", (1420, 1520)) < 0.5))
    contradicted |= (library.material == "PVC") & (nitrile | (resembles("PVC", (1250, 1360)) < 0.7))
    contradicted |= (library.material == "ABS") & (resembles("PS", (1420, 1520)) < 0.5)  # a coating was measured
    contradicted |= (library.material == "cellulose") & (resembles("PET", (1200, 1800)) > 0.7)  # a blend with polyester
    contradicted |= library.specimen == PAINT_BINDER
    return library[~contradicted]
