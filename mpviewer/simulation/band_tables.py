"""Materials drawn from group frequencies, where no open spectrum is at hand."""

from collections.abc import Sequence

import numpy as np

from mpviewer.model.optics import AXIS

Band = tuple[float, float, float]  # centre and half width in cm⁻¹, and height

# fmt: off
# Minerals, fillers and inorganic filters.
CARBONATE = [(1430, 55, 1), (875, 7, 0.45), (712, 5, 0.12), (1796, 8, 0.02), (2513, 20, 0.01)]
TALC = [(1015, 25, 1), (670, 10, 0.35), (3676, 4, 0.04)]
BARITE = [(1075, 35, 1), (1115, 25, 0.6), (1185, 25, 0.45), (983, 5, 0.12), (635, 8, 0.25)]
KAOLIN = [
    (1032, 13, 1), (1008, 12, 0.9), (1113, 10, 0.3), (1060, 45, 0.3), (912, 11, 0.45), (937, 10, 0.15), (790, 10, 0.06),
    (752, 10, 0.06), (692, 16, 0.12), (3692, 11, 0.2), (3652, 12, 0.06), (3620, 6, 0.12),
]
CALCINED_CLAY = [(1070, 75, 1), (1190, 45, 0.25), (805, 50, 0.18)]
TITANIA = [(600, 130, 1), (730, 70, 0.25)]
SILICA = [(1085, 42, 1), (1190, 45, 0.3), (800, 22, 0.12), (955, 28, 0.08)]
GLASS = [(1020, 75, 1), (1160, 50, 0.3), (790, 40, 0.15), (1400, 60, 0.15), (3450, 170, 0.02)]
ANODIC_ALUMINA = [(720, 170, 1), (930, 110, 0.5), (1570, 45, 0.02), (1470, 38, 0.017), (3450, 190, 0.005)]
CALCIUM_OXALATE = [(1618, 24, 1), (1317, 11, 0.6), (781, 10, 0.3), (3350, 140, 0.12)]

# Parts of polymers.
OXIDATION = [(1714, 16, 1), (1735, 16, 0.5), (1775, 16, 0.2), (1640, 35, 0.3), (1170, 90, 0.4), (3400, 160, 0.25)]
OXIDISED_EVA = [  # ketones, esters and lactones, and the alcohol that the acetate leaves
    (1714, 16, 0.7), (1735, 12, 0.9), (1775, 16, 0.12), (1630, 45, 0.25), (1410, 10, 0.15), (1368, 12, 0.2),
    (1168, 18, 0.5), (1200, 100, 0.4), (1070, 55, 0.5), (3400, 160, 0.3),
]
PHTHALATE = [
    (1724, 12, 1), (1275, 20, 0.95), (1123, 12, 0.6), (1072, 9, 0.5), (1040, 9, 0.2), (742, 10, 0.45), (1462, 12, 0.25),
    (1380, 8, 0.15), (1600, 5, 0.05), (1580, 5, 0.05), (960, 18, 0.12), (705, 6, 0.1), (2958, 13, 0.35),
    (2928, 15, 0.38), (2865, 15, 0.22), (3070, 16, 0.01), (2732, 10, 0.004), (3437, 20, 0.004), (1150, 150, 0.025),
]
TEREPHTHALATE = [
    (1721, 11, 1), (1267, 16, 1), (1248, 10, 0.4), (1116, 9, 0.45), (1102, 8, 0.55), (1019, 6, 0.25), (730, 7, 0.55),
    (1408, 6, 0.12), (1462, 12, 0.22), (1380, 8, 0.12), (1505, 5, 0.04), (875, 7, 0.07), (2958, 13, 0.35),
    (2928, 15, 0.38), (2865, 15, 0.22), (3428, 18, 0.004), (1150, 150, 0.025),
]
ADIPATE = [
    (1733, 12, 1), (1174, 24, 0.55), (1140, 14, 0.25), (1240, 24, 0.3), (1078, 14, 0.1), (1462, 12, 0.22),
    (1380, 10, 0.13), (2958, 13, 0.4), (2928, 15, 0.45), (2865, 15, 0.25), (3450, 20, 0.004), (1150, 150, 0.025),
]
BRANCHED_ALKYL = [(2958, 14, 0.9), (2928, 18, 1), (2865, 17, 0.6), (1462, 14, 0.45), (1380, 10, 0.22)]
ACETATE = [(1738, 10, 1), (1240, 17, 1), (1020, 14, 0.35), (1371, 9, 0.3), (1125, 18, 0.07), (950, 14, 0.06)]
BUTADIENE = [(966, 8, 1), (911, 7, 0.6), (1638, 6, 0.08), (2920, 20, 0.3), (2847, 12, 0.18), (1445, 14, 0.2)]
NITRILE = [(2238, 7, 1)]
POLYETHER = [
    (1100, 28, 1), (1373, 8, 0.22), (1452, 13, 0.14), (1344, 8, 0.08), (1297, 14, 0.08), (1013, 14, 0.12),
    (927, 16, 0.13), (866, 16, 0.06), (2971, 12, 0.2), (2930, 18, 0.1), (2868, 22, 0.22),
]
AROMATIC_URETHANE = [
    (1536, 16, 1), (1224, 15, 1), (1728, 12, 0.55), (1708, 12, 0.3), (1598, 9, 0.4), (1412, 8, 0.3), (1310, 11, 0.3),
    (1512, 8, 0.35), (816, 10, 0.18), (766, 10, 0.15), (3295, 50, 0.2),
]
UREA = [(1641, 9, 1), (1555, 18, 0.5), (3285, 35, 0.3)]  # of foams that were blown with water
CELLULOSE_NITRATE = [
    (1650, 20, 1), (1280, 11, 0.95), (840, 22, 0.7), (1065, 25, 0.45), (1010, 25, 0.3), (1160, 12, 0.12), (750, 9, 0.2),
    (685, 20, 0.15), (1378, 12, 0.08), (1430, 15, 0.05), (2915, 30, 0.02), (2555, 18, 0.004), (3500, 110, 0.02),
]

# A benzene ring with one substituent. Many compounds have its comb of overtones, and are not polystyrene for that.
PHENYL = [
    (698, 7, 2), (750, 10, 1.2), (1450, 7, 0.4), (1490, 6, 0.5), (1600, 6, 0.25), (3028, 10, 0.25), (3060, 10, 0.2),
    (1750, 13, 0.02), (1805, 12, 0.03), (1880, 15, 0.03), (1950, 14, 0.04),
]
PHENYL_SHARE = 0.15  # of invented compounds

# Binders of paints.
BUTYL_ACRYLATE = [
    (1733, 13, 1), (1163, 24, 0.6), (1245, 24, 0.27), (1118, 12, 0.14), (1065, 12, 0.18), (1022, 12, 0.1),
    (943, 16, 0.09), (840, 14, 0.04), (740, 10, 0.04), (1455, 16, 0.17), (1380, 12, 0.09), (1396, 8, 0.04),
    (2960, 15, 0.25), (2934, 16, 0.14), (2874, 12, 0.13),
]
DRYING_OIL = [
    (2927, 20, 0.85), (2855, 13, 0.5), (2958, 12, 0.15), (1740, 15, 1), (1463, 16, 0.22), (1378, 12, 0.1),
    (1165, 32, 0.5), (1240, 25, 0.2), (1098, 22, 0.2), (975, 16, 0.1), (724, 12, 0.08), (3450, 120, 0.06),
]
PHTHALIC_POLYESTER = [
    (1728, 15, 1), (1270, 26, 0.9), (1122, 19, 0.6), (1071, 12, 0.5), (1041, 10, 0.22), (742, 10, 0.3), (706, 8, 0.13),
    (1600, 6, 0.06), (1580, 6, 0.06), (1489, 6, 0.04), (1449, 9, 0.08), (1385, 18, 0.08), (3500, 90, 0.04),
]
BISPHENOL_EPOXY = [
    (1510, 8, 1), (1247, 19, 0.95), (1183, 8, 0.5), (1038, 19, 0.5), (829, 12, 0.55), (1608, 8, 0.28), (1582, 7, 0.08),
    (1460, 16, 0.2), (1297, 12, 0.22), (1362, 7, 0.08), (1384, 7, 0.07), (1108, 22, 0.2), (2965, 15, 0.16),
    (2928, 20, 0.18), (2870, 18, 0.11), (3037, 20, 0.03), (3400, 130, 0.12),
]
METAL_SOAPS = [(1580, 45, 1), (1410, 35, 0.5)]  # what the oil of an aged alkyd forms with its pigments

# Waxes and fats.
SILICONE_GREASE = [(1263, 9, 1), (1105, 22, 0.4), (1027, 20, 0.4), (808, 16, 0.5), (2963, 9, 0.2)]
FINGER_GREASE = [(2922, 16, 1), (2852, 11, 0.6), (2958, 11, 0.35), (1462, 12, 0.2), (1738, 13, 0.3)]
CHAIN_ENDS = [(2957, 9, 1), (2873, 7, 0.35), (1378, 5, 0.3), (889, 5, 0.1), (1125, 5, 0.03)]  # methyl groups
CUTIN = [
    (2926, 19, 0.8), (2854, 13, 0.48), (1733, 14, 1), (1712, 14, 0.25), (1463, 14, 0.2), (1168, 26, 0.6),
    (1105, 18, 0.3), (1245, 25, 0.22), (1365, 25, 0.1), (724, 10, 0.1), (3400, 140, 0.12),
]
TRIGLYCERIDE = [(1742, 11, 1), (1163, 26, 0.65), (1236, 20, 0.25), (1100, 18, 0.3), (1377, 9, 0.12), (3007, 9, 0.05)]
WAX_ESTER = [(1736, 9, 1), (1172, 14, 0.6), (1710, 10, 0.3), (1195, 8, 0.2), (1220, 8, 0.12)]
FATTY_ACID = [(1700, 11, 1), (1295, 18, 0.35), (1430, 10, 0.25), (1410, 7, 0.2), (938, 25, 0.3), (2680, 90, 0.08)]
CALCIUM_STEARATE = [(1540, 9, 1), (1576, 10, 0.8), (1430, 16, 0.35), (1112, 7, 0.1)]
ZINC_STEARATE = [(1538, 10, 1), (1398, 8, 0.4), (744, 6, 0.15)]
SODIUM_STEARATE = [(1558, 11, 1), (1422, 11, 0.35), (1444, 8, 0.25), (924, 6, 0.07), (698, 7, 0.12)]
MAGNESIUM_STEARATE = [(1572, 16, 1), (1540, 14, 0.5), (1445, 25, 0.5), (1112, 8, 0.1), (3300, 130, 0.15)]
FATTY_AMIDE = [(1645, 16, 1), (3360, 28, 0.4), (3185, 35, 0.25), (1420, 12, 0.3), (1135, 9, 0.08)]  # slip agents
BIS_STEARAMIDE = [(1638, 10, 1), (1556, 14, 0.6), (3298, 22, 0.45), (3080, 22, 0.06), (1248, 9, 0.15), (944, 8, 0.08)]
FATTY_ALCOHOL = [(1062, 13, 0.45), (3290, 95, 0.2), (1123, 7, 0.06)]
# What turns a long methylene chain into a fat, a wax, a soap or a slip agent.
FATTY_HEADS = [
    TRIGLYCERIDE, WAX_ESTER, FATTY_ACID, CALCIUM_STEARATE, ZINC_STEARATE, SODIUM_STEARATE, MAGNESIUM_STEARATE,
    FATTY_AMIDE, BIS_STEARAMIDE, FATTY_ALCOHOL,
]
# fmt: on


def summed(table: Sequence[Band] | np.ndarray) -> np.ndarray:
    """(bands,) the sum of the bands. Their wings fall faster than a Lorentzian's, as those of solids do."""
    centre, half_width, height = np.array(table, np.float32).T[..., None]
    spread = 1 + 0.59 * ((AXIS - centre) / half_width) ** 2
    return (height / (spread * np.sqrt(spread))).sum(0)


def bands(table: Sequence[Band] | np.ndarray) -> np.ndarray:
    """(bands,) the sum of the bands, with a peak of 1."""
    total = summed(table)
    return total / total.max()


def jittered(table: Sequence[Band], rng: np.random.Generator, spread: float = 0.2) -> np.ndarray:
    """The table, with each band moved by about 2 cm⁻¹, and its width and height changed by about the share `spread`."""
    changed = np.array(table, np.float32)
    changed[:, 0] += rng.normal(0, 2, len(table))
    changed[:, 1:] *= rng.lognormal(0, spread, (len(table), 2))
    return changed


def random_bands(
    rng: np.random.Generator, count: int | np.integer, span: tuple[float, float], widest: float
) -> np.ndarray:
    """(count, 3) a table of bands anywhere in the span, most of them weak."""
    widths = np.exp(rng.uniform(np.log(min(4, widest / 3)), np.log(widest), count))
    return np.stack([rng.uniform(*span, count), widths, rng.exponential(0.25, count)], 1)


def random_organic(rng: np.random.Generator) -> np.ndarray:
    """(bands,) a compound that does not exist, with a random fingerprint and some of the usual groups."""
    table = [random_bands(rng, rng.integers(5, 45), (640, 1640), rng.uniform(6, 40))]
    groups = [  # chance, span, most bands, widest, strength
        (0.5, (1640, 1790), 2, 22, 4.0),
        (0.8, (2830, 2990), 5, 25, np.exp(rng.uniform(-1.5, 1.5))),
        (0.5, (3000, 3110), 3, 16, 0.3),
        (0.3, (3150, 3550), 3, 60, 1.0),
        (0.3, (2600, 3450), 3, 300, 0.7),
        (0.1, (2100, 2260), 1, 12, 1.0),
    ]
    for chance, span, most, widest, strength in groups:
        if rng.random() < chance:
            table.append(random_bands(rng, rng.integers(1, most + 1), span, widest) * [1, 1, strength])
    if rng.random() < PHENYL_SHARE:
        table.append(jittered(PHENYL, rng, 0.4) + rng.normal(0, 6, (len(PHENYL), 1)) * np.array([1, 0, 0]))
    return bands(np.concatenate(table))


def random_overtones(rng: np.random.Generator) -> np.ndarray:
    """(bands,) weak bands, which ATR cannot see and a thick particle shows strongly."""
    return bands(np.concatenate([random_bands(rng, 25, (640, 2800), 45), random_bands(rng, 8, (2800, 3800), 50)]))
