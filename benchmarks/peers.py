"""What someone would write with the usual libraries. The tests use these as oracles too."""

import copy
import warnings

import numpy as np


def dtcwt_transform(first_filters: str = "near_sym_b", filters: str = "qshift_b"):
    import dtcwt
    from dtcwt.numpy import common, lowlevel, transform1d

    for module in common, lowlevel, transform1d:  # they call np.asfarray, which NumPy 2 removed
        module.asfarray = lambda x: np.asarray(x, np.result_type(x, np.float32))
    return dtcwt.Transform1d(first_filters, filters)


def librosa_mfcc(signal: np.ndarray, rate: int = 16000) -> np.ndarray:
    import librosa

    length, hop = round(0.025 * rate), round(0.01 * rate)
    size = 1 << (length - 1).bit_length()
    # librosa centres the window in a frame of the FFT's length, so pad to line the frames up.
    before = (size - length) // 2
    emphasised = np.pad(
        np.append(signal[:1], signal[1:] - np.float32(0.97) * signal[:-1]), (before, size - length - before)
    )
    power = librosa.feature.melspectrogram(
        y=emphasised, sr=rate, n_fft=size, win_length=length, hop_length=hop, window=np.hamming(length),
        center=False, n_mels=26, htk=True, norm=None,
    )  # fmt: skip
    return librosa.feature.mfcc(S=np.log(np.maximum(power, 1e-10)), n_mfcc=13)[1:].T


def kaldi_mfcc(signal: np.ndarray, rate: int = 16000) -> np.ndarray:
    import kaldi_native_fbank as knf

    options = knf.MfccOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.frame_opts.window_type, options.frame_opts.remove_dc_offset = "hamming", False
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.cepstral_lifter = 26, 0, 0
    extractor = knf.OnlineMfcc(options)
    extractor.accept_waveform(rate, (signal * 32768).tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(n) for n in range(extractor.num_frames_ready)])[:, 1:]


def kkt_violation(model, X: np.ndarray, labels: np.ndarray) -> float:
    """How far a fitted TwinSVC's multipliers and planes are from the optimum of eq. 8, in units of margin."""
    slack = (model.kernel_(X, model.basis_) @ model.coef_.T + model.intercept_).T + 1
    if len(model.classes_) == 2:  # the second plane is that of eq. 9, which is negated
        slack[1] = 2 - slack[1]
    a, others = model.dual_coef_, labels != np.arange(len(model.coef_))[:, None]
    return float(np.where(a <= 0, slack, np.where(a >= model.C, -slack, np.abs(slack)))[others].max())


def textbook_twin_plane(
    K: np.ndarray, own: np.ndarray, C: float = 10, epsilon: float = 2**-7, tol: float = 1e-6
) -> np.ndarray:
    """Jayadeva, Khemchandani and Chandra's dual for one class, by qpsolvers and OSQP. The bias is last."""
    from qpsolvers import solve_qp
    from scipy.sparse import csc_matrix

    F = np.column_stack([K, np.ones(len(K))])
    H, G = F[own], F[~own]
    solved = np.linalg.solve(H.T @ H + epsilon * np.eye(F.shape[1]), G.T)
    Q, ones = G @ solved, np.ones(len(G))
    with warnings.catch_warnings(action="ignore"):
        a = solve_qp(
            csc_matrix((Q + Q.T) / 2), -ones, lb=0 * ones, ub=C * ones, solver="osqp",
            eps_abs=tol, eps_rel=tol, max_iter=200_000,
        )  # fmt: skip
    return -solved @ a


def em_gap(model, X: np.ndarray, steps: int = 5) -> float:
    """How far the log-likelihoods of a fitted DiagonalGMM and of scikit-learn part when both go on from it."""
    from sklearn.mixture import GaussianMixture

    start = {"weights_init": model.weights_ / model.weights_.sum(), "means_init": model.means_.copy()}
    theirs = GaussianMixture(
        model.n_components,
        covariance_type="diag",
        max_iter=steps,
        tol=0,
        precisions_init=1 / model.covariances_,
        **start,
    )
    ours = copy.deepcopy(model).set_params(warm_start=True, max_iter=steps, tol=0)
    with warnings.catch_warnings(action="ignore"):
        return abs(ours.fit(X).score(X) - theirs.fit(X.astype(float)).score(X.astype(float)))
