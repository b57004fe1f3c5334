"""Bad data, weights and flags: exit status 2, one clear message, no step and no output."""

import gzip
import shlex

import h5py
import numpy as np
import pytest
from small_models import REGRESSOR, rows

X, Y = rows().values()
TRAIN = "train --data d.npz --save-weights out.weights.h5"
CLASSES = "but output 'kind' has 3 classes, numbered 0 to 2"


@pytest.fixture
def refusal(classifier, tmp_path):
    """Runs a command line that must be refused, and returns the message."""
    np.savez(tmp_path / "d.npz", x=X, y=Y)

    def run(command):
        before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
        result = classifier(*shlex.split(command), status=2)
        assert result.stdout == ""
        assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before
        *notes, error = result.stderr.splitlines()
        assert all(note.startswith("note: ") for note in notes)
        assert error.startswith("error: ")
        return error.removeprefix("error: ")

    return run


def with_value(array, index, value):
    changed = array.astype(np.result_type(array, value))
    changed[index] = value
    return changed


BAD_ARRAYS = {
    "NaN": (
        {"x": with_value(X, (17, 1, 2), np.nan), "y": Y},
        "d.npz: array 'x', row 17: the value at [17, 1, 2, 0] is NaN; replace it or remove the row",
    ),
    "infinite weight": (
        {"x": X, "y": Y, "sample_weight": with_value(Y, 3, -np.inf)},
        "d.npz: array 'sample_weight', row 3: the value is -inf; replace it or remove the row",
    ),
    "label too large": (
        {"x": X, "y": with_value(Y, 19, 3)},
        f"d.npz: array 'y', row 19: the label is 3, {CLASSES}",
    ),
    "label negative": (
        {"x": X, "y": with_value(Y, 0, -1)},
        f"d.npz: array 'y', row 0: the label is -1, {CLASSES}",
    ),
    "label fractional": (
        {"x": X, "y": with_value(Y, 4, 1.5)},
        f"d.npz: array 'y', row 4: the label is 1.5, {CLASSES}",
    ),
    "label in the test part": (
        {"x_train": X, "y_train": Y, "x_test": X, "y_test": with_value(Y, 2, 7)},
        f"d.npz: array 'y_test', row 2: the label is 7, {CLASSES}",
    ),
    "soft labels": (
        {"x": X, "y": np.full((20, 3), 1 / 3)},
        "d.npz: array 'y', row 0: the label is not one-hot, and the loss of output 'kind' needs "
        "exactly one class",
    ),
    "input shape": (
        {"x": X[:, :, :2], "y": Y},
        "d.npz: array 'x' has rows of shape (2, 2, 1), but input 'image' takes (2, 3, 1)",
    ),
    "target shape": (
        {"x": X, "y": np.eye(4)[Y]},
        "d.npz: array 'y' has rows of shape (4,), but output 'kind' takes class numbers of "
        "shape () or one-hot rows of shape (3,)",
    ),
    "unequal lengths": (
        {"x": X, "y": Y[:19]},
        "d.npz: array 'y' has 19 rows, but d.npz: array 'x' has 20",
    ),
    "no rows": ({"x": X[:0], "y": Y[:0]}, "d.npz: array 'x' has no rows"),
    "scalar": (
        {"x": X, "y": 1},
        "d.npz: array 'y' is a single number, but should have an axis of rows",
    ),
    "no targets": (
        {"x": X, "labels": Y},
        "no array for output 'kind' in 'd.npz': found 'labels' and 'x'; name one 'y', or give it "
        "as y=FILE",
    ),
    "objects": (
        {"x": X.astype(object), "y": Y},
        "d.npz: array 'x' holds pickled Python objects, which mlc never loads; pad its rows to one "
        "length and save it with a numeric dtype",
    ),
    "text": (
        {"x": X, "y": Y.astype(str)},
        "d.npz: array 'y' holds text; save class numbers or token ids instead",
    ),
}


@pytest.mark.parametrize(("arrays", "message"), BAD_ARRAYS.values(), ids=BAD_ARRAYS)
def test_bad_arrays(refusal, tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", **arrays)
    assert refusal(TRAIN) == message


def test_binary_labels_lie_between_0_and_1(compile_model):
    program = compile_model(REGRESSOR, "--loss", "BinaryCrossentropy(from_logits=True)")
    np.savez(program.folder / "d.npz", x=X, y=with_value(Y % 2, 5, 2))
    assert program(*TRAIN.split(), status=2).stderr == (
        "error: d.npz: array 'y', row 5: the label is 2, but the loss of output 'value' takes "
        "labels from 0 to 1\n"
    )


def test_cut_off_files(refusal, tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "x.gz").write_bytes(gzip.compress((tmp_path / "x.npy").read_bytes()))
    np.save(tmp_path / "y.npy", Y)
    for name in "d.npz", "x.npy", "x.gz":
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-30])

    assert refusal(TRAIN) == (
        "d.npz is cut off: it starts as an .npz archive, but lacks the index at the end of one"
    )
    assert refusal("train --data x=x.npy --data y=y.npy") == (
        "x.npy is cut off: its shape (20, 2, 3, 1) takes 608 bytes, but it has 578"
    )
    assert refusal("train --data x=x.gz --data y=y.npy") == (
        "x.gz is cut off: its gzip stream does not end"
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.npz", "cannot read 'missing.npz': No such file or directory"),
        ("x=missing.npy", "cannot read 'missing.npy': No such file or directory"),
        ("empty", "empty is empty"),
        (
            ".",
            ". holds no PNG or JPEG images; to read other files, name one or give a glob, such as "
            "'./*.npz'",
        ),
        ("part-*", "no file matches 'part-*'"),
        ("x=table", "x=table: only an array takes a name; give it without 'x='"),
        (
            "d.npz table",
            "table is a table, but d.npz is a file of arrays; all of the data must have one format",
        ),
        (
            "x.npy",
            "no array for output 'kind' in 'x.npy': found one array without a name; name one 'y', "
            "or give it as y=FILE",
        ),
        (
            "z=x.npy",
            "z=x.npy: the model has no input or output named 'z'; it takes 'x', 'y' and "
            "'sample_weight'",
        ),
    ],
)
def test_bad_sources(refusal, tmp_path, source, message):
    (tmp_path / "empty").touch()
    (tmp_path / "table").write_text("a,b\n1,2\n")
    np.save(tmp_path / "x.npy", X)
    assert refusal(f"train --data {source}") == message


BAD_FLAGS = {
    "--epochs -1": "--epochs takes a whole number, 0 or more, not '-1'",
    "--steps 1.5": "--steps takes a whole number, 0 or more, not '1.5'",
    "--steps-per-epoch 0": "--steps-per-epoch takes a whole number, 1 or more, not '0'",
    "--threads 100000": "--threads takes a whole number up to 1024, not '100000'",
    "--scale 1/0": "--scale takes a number such as 0.25, 1e-3 or 1/255, not '1/0'",
    "--scale 0": "the scale must be a float32 other than 0, but is 0",
    "--learning-rate -0.5": "the learning rate must be 0 or more, but is -0.5",
    "--validation-split 20": "the validation split must be at least 0 and below 1, but is 20",
    "--validation-split 0.99": (
        "a validation split of 0.99 leaves none of the data's 20 rows for training"
    ),
    "--validation-split 0.5 --validation-data d.npz": (
        "give either validation data or a validation split, not both"
    ),
    "--validation-steps 1": "validation steps need validation data or a validation split",
    "--class-weight 0:1": "--class-weight takes a list of CLASS=WEIGHT such as 0=1,1=5, not '0:1'",
    "--class-weight 3=2": f"there is a weight for class 3, {CLASSES}",
    "--class-weight 1=2,1=3": "class 1 is given two weights",
    "--epoch 2": "train does not take '--epoch'; did you mean --epochs?",
    "--save_weights=w": "train does not take '--save_weights=w'; did you mean --save-weights?",
    "--verbose": "train does not take '--verbose'; see model train --help",
    "--batch_size 4": "--batch-size is fixed when a model is compiled; give it to mlc compile",
    "--label kind": "--label is for a table, and d.npz is a file of arrays",
    "--feature x=a": "--feature is for a TFRecord file, and d.npz is a file of arrays",
    "--preprocess vgg": "--preprocess takes caffe, tf, torch or none, not 'vgg'",
    "--preprocess caffe": (
        "--preprocess caffe is for images with three channels, and no input takes those"
    ),
    "--save-checkpoints-steps 5": "--save-checkpoints-steps requires --model-dir",
    "--save-checkpoints-secs 5": "--save-checkpoints-secs requires --model-dir",
    "--keep-checkpoint-max 0": "--keep-checkpoint-max requires --model-dir",
    "--validate-every-steps 2": (
        "validating every few steps needs validation data or a validation split"
    ),
    "--devices=gpu:0": (
        "the model was compiled for the CPU, so --devices takes only 'cpu', not 'gpu:0';"
        " for GPUs, compile it with --target cuda"
    ),
    "--timeout 0": "--timeout takes a positive number of seconds, not '0'",
    "--cluster slurm": (
        "--cluster takes only 'none', not 'slurm'; a cluster is found in TF_CONFIG, or the "
        "variables of torchrun, mpirun or Slurm"
    ),
    "--batch-size 4": "--batch-size is fixed when a model is compiled; give it to mlc compile",
}


@pytest.mark.parametrize("flags", BAD_FLAGS)
def test_bad_flags(refusal, flags):
    assert refusal(f"{TRAIN} {flags}") == BAD_FLAGS[flags]


def test_named_arrays_must_be_used(refusal, classifier, tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    assert refusal(f"{TRAIN} --data sample_weight_train=y.npy") == (
        "sample_weight_train=y.npy would not be used: training takes 'x' and 'y'; "
        "rename it or leave it out"
    )
    assert "not be used: validation needs" in refusal(f"{TRAIN} --data x_test=x.npy")
    pair = f"{TRAIN} --data x_test=x.npy y_test=y.npy"
    assert "x_test=x.npy would not be used" in refusal(f"{pair} --validation-split 0.5")
    assert "val_loss" in classifier(*pair.split()).stdout


def test_missing_flags(refusal):
    assert refusal("") == "the first argument must be train, evaluate or predict; see model --help"
    assert refusal("train") == "train needs --data FILE"
    assert refusal("predict --data d.npz").startswith("predict needs --output FILE")
    for command in "evaluate", "predict --output out.npz":
        assert refusal(f"{command} --data d.npz").startswith("the model has no trained weights")


def test_bad_destinations_are_found_before_the_first_step(refusal, classifier, tmp_path):
    assert refusal("train --data d.npz --save-weights no/w.weights.h5") == (
        f"cannot write 'no/w.weights.h5': the folder '{tmp_path}/no' does not exist"
    )
    assert refusal("train --data d.npz --save-weights w.H5") == (
        "cannot save weights to 'w.H5': Keras knows its suffixes only in lower case"
    )
    classifier(*TRAIN.split())
    predict = "predict --data d.npz --weights out.weights.h5 --output"
    assert refusal(f"{predict} out.txt") == (
        "cannot write predictions to 'out.txt': the name must end in .npz, .npy or .csv"
    )
    assert refusal(f"{predict} ./d.npz") == (
        "cannot write predictions to './d.npz': it holds the data"
    )


def test_bad_data_leaves_no_predictions(refusal, classifier, tmp_path):
    classifier(*TRAIN.split())
    np.save(tmp_path / "x.npy", with_value(X, 19, np.inf))
    assert refusal("predict --data x.npy --weights out.weights.h5 --output out.csv") == (
        "x.npy, row 19: the value at [19, 0, 0, 0] is inf; replace it or remove the row"
    )


def test_bad_weights(refusal, classifier, regressor, tmp_path):
    remedy = (
        "the file must hold the weights of this very model, but --warm-start takes those that fit"
    )
    load = f"{TRAIN} --weights w.weights.h5"
    path = tmp_path / "w.weights.h5"
    assert refusal(load) == "cannot read 'w.weights.h5': No such file or directory"

    regressor.train("d.npz", "--save-weights", path)
    assert refusal(load) == (
        "w.weights.h5: 'kernel' of layer 'hidden' has shape (6, 1) in the file, but (6, 8) in the "
        f"model; {remedy}"
    )

    classifier.train("d.npz", "--save-weights", path)
    with h5py.File(path, "a") as file:
        file["layers/dense_2/vars/0"] = np.ones((3, 3))
    assert refusal(load) == (
        "w.weights.h5: it has weights for the layer at layers/dense_2, which the model lacks; "
        f"{remedy}"
    )
    with h5py.File(path, "a") as file:
        del file["layers/dense_1"]
    assert refusal(load) == (
        f"w.weights.h5: there is no 'kernel' of layer 'kind' (at layers/dense_1/vars/0); {remedy}"
    )

    path.write_bytes(path.read_bytes()[:-100])
    assert refusal(load).startswith("w.weights.h5 is cut off or damaged")
