"""Every number that decides how pixels become filter and particles. Each result is saved with its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """A name ends in its unit. `_chance` is a calibrated probability, `_share` a part of 1 and `_ratio` a factor."""

    # Bands without light
    unlit_noise_absorbance: float = 0.12  # noise of over a quarter of the light; beyond it, the logarithm makes spikes
    unlit_noise_ratio: float = 5.0  # over the map's usual noise, so that a map that is noisy throughout keeps its range
    unlit_absorbance: float = 3.0  # over the clearest band: a thousandth of the light is stray light
    brightest_share: float = 0.1  # of the pixels; where these have no light, the filter or detector is the cause

    # Which surface is the filter
    same_shape_correlation: float = 0.9  # spectra of one material and thickness correlate better than this
    least_filter_share: float = 0.1  # of the map, after weighting; a rarer surface is debris
    plain_filter_ratio: float = 5.0  # weight of paper and of a bright surface without bands, which few particles match
    unusual_filter_ratio: float = 0.3  # weight of a material that filters are not made of
    widest_particle_um: float = 5000.0  # the upper limit of microplastics
    mimicked_share: float = 0.01  # of the bare filter; a class that it is given this often needs `bare_margin_ratio`

    # What the filter explains
    filter_components: int = 10  # directions in which it varies: texture, thickness, fringes, stripes and air
    level_spread_absorbance: float = 0.3  # a surface whose brightness varies more, as a mesh does, is fitted in parts
    least_part_share: float = 0.12  # a smaller part is more likely dark particles without bands
    level_noise_absorbance: float = 0.03  # by which focus and the detector's elements shift any pixel's baseline
    filter_limit_ratio: float = 2.0  # of the bare pixels' median distance, which noise over many bands never reaches
    bare_margin_ratio: float = 4.0  # of that limit, for a pixel that the network cannot tell from the filter
    contrast_floor_share: float = 0.05  # of the filter's light; it varies by less without lessening a contrast
    edge_step_absorbance: float = 0.08  # between neighbours; defocus dims the light more gently than any edge
    showing_share: float = 0.5  # of the filter's bands, left in particles that light passes through
    filter_bands_share: float = 0.2  # of a pixel's bands; the network is trained to ignore weaker foreign ones

    # The ring or holder
    least_opening_share: float = 0.25  # of the map; nobody maps mostly holder
    mounting_border_share: float = 0.1  # of the map's border, more than a particle that the border cuts
    mounting_pure_share: float = 0.9  # of what lies outside the opening; the rest is dust
    roundness_px: float = 1.0  # a machined edge keeps to its circle, and a broken one does not

    # Plastics
    likely_chance: float = 0.35  # of any plastic, for a pixel to belong to one that surer pixels have shown
    sure_chance: float = 0.8  # for a pixel, or a mean spectrum, to be evidence by itself
    fewest_seed_px: int = 3  # among other matter; fewer are as likely a mixed rim that is misread
    widest_contact_share: float = 0.4  # of an outline; a misread rim or patch touches its particle along more
    surround_px: int = 5  # wide enough to show each neighbour without the particle's own light
    spectrum_error_share: float = 0.2  # of a particle's contrast: how far its rim may differ from a clean mixture
    holding_correlation: float = 0.75  # with the particle, of what an unnamed pixel adds to the surroundings
    edge_thickness_share: float = 0.3  # of a tapering particle's thickness, at its very edge
    taper_misfit_share: float = 0.12  # by which a blunt edge must fit a rim worse, for the edge to taper in full

    # Edges
    covered_share: float = 0.5  # of a pixel; this keeps the area without bias
    edge_blur_um: float = 20.0  # diffraction spreads an edge this far to each side at 1000 cm⁻¹
    halo_share: float = 0.2  # of a particle's contrast: the light that it scatters into pixels beside it
    halo_px: int = 3  # how far that reaches
    link_share: float = 0.33  # of its neighbours' contrast, for a faint pixel to hold a fibre together
    neck_share: float = 0.6  # of the smaller part's width; a broken piece is seldom so waisted
    neck_contact_share: float = 0.25  # of an outline; parts of one name that touch along more have no neck between them
    least_lobe_px: float = 2.2  # radius; the outline of a smaller lobe is mostly the steps of its pixels

    # Fibres
    fibre_ratio: float = 3.0  # of length to width, as in the rules for counting fibres
    fewest_fibre_px: int = 6  # a speck of fewer pixels shows no shape
    widest_fibre_um: float = 75.0  # coarse wool; a wider strand is not traced through other matter
    fibre_swelling_ratio: float = 1.6  # of a fibre's width, which a crossing reaches and a lump exceeds
    longest_crossing_ratio: float = 10.0  # of a fibre's width: the overlap of two that cross at 12°
    sharpest_bend_degrees: float = 35.0  # within a crossing; fibres are stiff over a few widths

    # Names
    clear_vote_share: float = 0.7  # a particle with a weaker vote is asked about again, by its mean spectrum
    plastic_vote_share: float = 0.33  # sure pixels of one plastic, which natural matter upon it cannot then outvote
    debris_odds_ratio: float = 3.0  # within a deposit, other matter is this much likelier than in training
    second_material_share: float = 0.2  # of a particle's pixels or of its bands

    # Sizes and flags
    narrowest_map_px: int = 2  # a line shows only a chord of each particle
    noisy_signal_ratio: float = 5.0  # bands over noise
    saturated_absorbance: float = 3.0  # a thousandth of the light
    saturated_band_absorbance: float = 2.0  # a hundredth of the baseline's light
    plateau_share: float = 0.2  # of the spectrum, cut off at one height by light that bypasses a thick particle
    plateau_depth_share: float = 0.12  # of the bands' height: what counts as that height
    plateau_absorbance: float = 0.3  # weaker bands are not cut off


DEFAULTS = Parameters()
