"""What the two papers report. These figures are only ever shown beside ours."""

EQ7_SYSTEMS = ("twsvm", "svm")
PAPER1_SYSTEMS = (*EQ7_SYSTEMS, "svm_frames", "gmm")
VERIFICATION_SYSTEMS = ("mfplp_vq", "plp_vq", "mfcc_svm", "mfcc_gmm", "plp_gmm", "dtcwt_rvm")
TIMED_SYSTEMS = ("mfcc_gmm", "am_wavelet", "dtcwt_rvm")
IDENTIFICATION_SYSTEMS = ("mfcc_gmm", "imfcc_gmm", "kl_gmm", "dtcwt_rvm")
PAPER2_SYSTEMS = tuple(dict.fromkeys(VERIFICATION_SYSTEMS + IDENTIFICATION_SYSTEMS + TIMED_SYSTEMS))
IMPROVED_SYSTEMS = ("dtcwt_rvm_plus", "best")
SUBSETS = ("male", "female", "all")

# Cong et al., Table I: AHUMADA, GAUDI, both. Its SVM column may mean either of our two SVMs.
_TABLE_I = {
    "twsvm": (93.6, 92.4, 92.2),
    "svm": (83.2, 84.8, 84.0),
    "svm_frames": (83.2, 84.8, 84.0),
    "gmm": (99.2, 97.2, 98.4),
}
# Sunitha and Chandra, Tables 1, 2 and 3.
_FAR_AND_FRR = ((7.89, 10.22), (10.618, 12.608), (7.24, 10.25), (17.1, 18.6), (5.5, 5.8), (4.32, 4.12))
SECONDS = dict(zip(TIMED_SYSTEMS, (12.0, 11.0, 8.0), strict=True))
_IDENTIFICATION = (77.36, 77.0, 93.0, 95.0)

# By table, system, subset and metric, for matched speech.
PUBLISHED: dict[tuple[str, str, str, str], float] = {
    **{
        ("paper1_table1", system, subset, "identification"): rate
        for system, rates in _TABLE_I.items()
        for subset, rate in zip(SUBSETS, rates, strict=True)
    },
    **{
        ("paper2_table1", system, "all", metric): rate
        for system, rates in zip(VERIFICATION_SYSTEMS, _FAR_AND_FRR, strict=True)
        for metric, rate in zip(("far", "frr"), rates, strict=True)
    },
    **{
        ("paper2_table3", system, "all", "identification"): rate
        for system, rate in zip(IDENTIFICATION_SYSTEMS, _IDENTIFICATION, strict=True)
    },
}
