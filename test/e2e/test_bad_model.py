"""A bad model or flag exits 2, says what is wrong and where, and writes nothing."""

import gzip
import json

import pytest
from model_json import (
    functional,
    input_layer,
    keras_object,
    layer,
    mutants,
    one_dense,
    sequential,
    two_heads,
)

GOOD = json.dumps(one_dense(), indent=1).encode()


@pytest.fixture
def refusal(mlc, tmp_path):
    """Compiles a model, given as JSON or as bytes, and returns the message."""

    def compile_(model, *flags):
        content = model if isinstance(model, bytes) else json.dumps(model).encode()
        (tmp_path / "bad.json").write_bytes(content)
        result = mlc("compile", "bad.json", *flags, status=2)
        assert [path.name for path in tmp_path.iterdir()] == ["bad.json"]
        assert result.stdout == ""
        return result.stderr

    return compile_


def cases(table):
    """Parametrizes a test over {expected message: input}."""
    return pytest.mark.parametrize(("message", "given"), table.items(), ids=list(table))


def after_input(shape, class_name, **config):
    return sequential(input_layer(*shape), layer(class_name, "it", **config))


@cases(
    {
        ": the file is empty": b" \n",
        ":3:2: this is not valid JSON": b'{\n "a": 1\n ]}',
        ":1:23: this is not valid JSON": b"[NaN, -Infinity, NaN, ?]",
        ":1:2: this is not valid JSON": b"{'class_name': 'Sequential'}",
        ":1:4: this is not valid JSON: invalid string: ill-formed UTF-8": b'["\xe9t\xe9"]',
        ": this is not valid JSON: number overflow": b"[1e999]",
        ":1:101: the JSON is nested deeper than the limit of 100": b"[" * 100_000,
        ": the JSON has more than the limit of 2000000 values": b"[" + b"0," * 3_000_000,
        ": the file is a TensorFlow SavedModel": b"\x08\x01\x12\xa0\x05",
        ": the file is a TensorFlow Lite model": b"\x1c\0\0\0TFL3",
        ": the file is compressed with gzip": gzip.compress(GOOD),
        ": the file starts as UTF-16, but is cut off": GOOD.decode().encode("utf-16")[:-1],
        ": this JSON is not a Keras model": {"n_estimators": 100},
        ": this JSON is not a Keras model, which has a 'class_name'": [1, 2],
        ": this is a TensorFlow.js graph model": {"modelTopology": {"node": []}},
        ': the model must be Sequential or Functional, but its class is "Mine"': keras_object(
            "Mine"
        ),
    }
)
def test_bad_file(refusal, message, given):
    assert f"error: bad.json{message}" in refusal(given)


def test_cut_off_file(refusal):
    for length in range(1, len(GOOD), 41):
        assert "was it cut off?" in refusal(GOOD[:length])


def test_unreadable_files(mlc, tmp_path):
    (tmp_path / "folder").mkdir()
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(1 << 40)
    for name, message in {
        "absent.json": "cannot read the model: No such file",
        "folder": "this is a folder",
        "huge.json": "the file is larger than 64 MiB",
    }.items():
        assert f"{name}: {message}" in mlc("compile", name, status=2).stderr
    (tmp_path / "folder" / "saved_model.pb").touch()
    assert "TensorFlow SavedModel" in mlc("compile", "folder", status=2).stderr


def test_all_unknown_layers_are_listed(refusal):
    model = functional(
        input_layer(4),
        layer("Lambda", "first", "input", function="\0\1"),
        layer("Lambda", "second", "first"),
        {**layer("Dense", "mine", "second", units=1), "module": "my_layers"},
        {**layer("Kron", "plus", "mine", "mine"), "module": "keras.src.ops.numpy"},
    )
    lines = refusal(model).splitlines()
    assert lines[1:7:2] == [
        "  Lambda: 'first', 'second'",
        "  keras.ops.Kron: 'plus'",
        "  my_layers.Dense: 'mine'",
    ]
    assert "mlc lacks this operation" in lines[4]


def test_shapes_that_disagree(refusal):
    model = functional(
        input_layer(8, 8, 3),
        layer("Conv2D", "stem", "input", filters=64, kernel_size=1),
        layer("Conv2D", "block", "stem", filters=128, kernel_size=1),
        layer("Add", "skip", "stem", "block"),
    )
    assert refusal(model).splitlines()[:3] == [
        "error: bad.json: layer 'skip' (Add) needs inputs that broadcast to one shape, but "
        "(batch, 8, 8, 64) and (batch, 8, 8, 128) do not",
        "note: 'stem' produces (batch, 8, 8, 64)",
        "note: 'block' produces (batch, 8, 8, 128)",
    ]


def with_config(model, **config):
    return {**model, "config": model["config"] | config}


def called_with(**kwargs):
    model = functional(input_layer(4), layer("Softmax", "it", "input"))
    model["config"]["layers"][1]["inbound_nodes"][0]["kwargs"] = kwargs
    return model


def shared_between(first, second):
    shared = layer("Dense", "it", "a", units=2)
    shared["inbound_nodes"] += layer("Dense", "it", "b")["inbound_nodes"]
    return functional(input_layer(first, name="a"), input_layer(second, name="b"), shared)


@cases(
    {
        "needs 'units' to be a whole number from 1 to 2147483647, but it is -3": after_input(
            [4], "Dense", units=-3
        ),
        "needs 'units' to be a whole number from 1 to 2147483647, but it is missing": after_input(
            [4], "Dense"
        ),
        "needs 'rate' to be a number from 0 to 1, but it is \"NaN\"": after_input(
            [4], "Dropout", rate=float("nan")
        ),
        "needs 'noise_shape' to be a shape that broadcasts to (batch, 4)": after_input(
            [4], "Dropout", rate=0.5, noise_shape=[None, 3]
        ),
        'needs \'padding\' to be "valid" or "same", but it is "full"': after_input(
            [4, 4, 1], "MaxPooling2D", padding="full"
        ),
        "needs an input of 4 axes, the batch included, but it has 3": after_input(
            [28, 28], "Conv2D", filters=1, kernel_size=3
        ),
        "has a window that spans 5, but its input is only 4 long": after_input(
            [4, 9, 1], "Conv2D", filters=1, kernel_size=3, dilation_rate=2
        ),
        "needs its 2 groups to divide both its 3 input channels": after_input(
            [4, 4, 3], "Conv2D", filters=4, kernel_size=1, groups=2
        ),
        "cannot arrange the 12 values of a row as (5, -1)": after_input(
            [3, 4], "Reshape", target_shape=[5, -1]
        ),
        "needs 'axis' to be one of its input's 2 axes, other than the batch": after_input(
            [4], "BatchNormalization", axis=0
        ),
        "needs a tensor of shape (2147483647, 2147483647)": after_input(
            [2**31 - 1], "Dense", units=2**31 - 1
        ),
        "needs a tensor of shape (batch, 4294967298, 4294967298, 1)": after_input(
            [4, 4, 1], "ZeroPadding2D", padding=2**31 - 1
        ),
        "needs a tensor of 10 axes, but the limit is 8": after_input(
            [1], "Reshape", target_shape=[1] * 9
        ),
        "sets 'lora_rank' to 2": after_input([4], "Dense", units=1, lora_rank=2),
        "needs 'axis' to be some of its input's 3 axes, other than the batch": after_input(
            [4, 4], "LayerNormalization", axis=[2, -1]
        ),
        "needs both 'mean' and 'variance', or neither": after_input([4], "Normalization", mean=1),
        "needs 'factor' to be a number from -1 to 1, or a list of two": after_input(
            [4, 4, 1], "RandomBrightness", factor=[0, 2]
        ),
        "needs images of 3 channels, but they have 1": after_input(
            [4, 4, 1], "RandomHue", factor=1
        ),
        "has no 'bin_boundaries'": after_input([4], "Discretization", num_bins=3),
        "has no vocabulary in its settings": after_input([4], "IntegerLookup"),
        "needs its 32 groups to divide its 4 channels": after_input([4], "GroupNormalization"),
        "needs 'dims' to be its input's axes, 1 to 2, in some order": after_input(
            [4, 4], "Permute", dims=[1, 1]
        ),
        "crops 4 from an axis that is only 4 long": after_input([4, 1], "Cropping1D", cropping=2),
        "needs 'output_padding' to be less than the stride": after_input(
            [4, 1], "Conv1DTranspose", filters=1, kernel_size=2, strides=2, output_padding=2
        ),
        "resamples an axis of 30000 to 20000, but the limit": after_input(
            [30_000, 1], "AdaptiveAveragePooling1D", output_size=20_000
        ),
        "needs a layer with a kernel or embeddings, but wraps a Flatten": after_input(
            [4], "SpectralNormalization", layer=keras_object("Flatten")
        ),
        'needs \'dtype\' to be "float32", but it is "int8"': after_input(
            [4], "Flatten", dtype=keras_object("DTypePolicy", name="int8")
        ),
        "is shared, so its calls must agree on the shape of its kernel": shared_between(3, 4),
    }
)
def test_bad_layer(refusal, message, given):
    class_name = given["config"]["layers"][-1]["class_name"]
    assert f"bad.json: layer 'it' ({class_name}) {message}" in refusal(given, "--batch-size", 2)


@cases(
    {
        "the model needs a list of 'layers'": sequential(),
        "the call of layer 'it' (Softmax) sets 'mask'": called_with(mask=[[1, 0, 1, 1]]),
        "layer number 2 needs a 'class_name'": sequential(input_layer(4), 7),
        "two layers are named 'input'": sequential(input_layer(4), layer("Flatten", "input")),
        "layer 'a' refers to layer 'ghost'": functional(
            input_layer(4), layer("ReLU", "a", "ghost")
        ),
        "layer 'a' takes the output of 'b', which depends on it in turn": functional(
            input_layer(4), layer("Add", "a", "input", "b"), layer("ReLU", "b", "a")
        ),
        "the model has more than the limit of 10000 layers": sequential(
            *(layer("ReLU", f"n{index}") for index in range(10_001))
        ),
        "layer 'input' (InputLayer) has the shape (batch, None, 3), but mlc compiles for fixed "
        "lengths\nnote: give it without the batch, as --input-shape input=N,3": sequential(
            input_layer(None, 3), layer("Flatten", "flat")
        ),
        "layer 'input_layer' (InputLayer) has no shape": sequential(layer("Flatten", "flat")),
        "layer 'input' (InputLayer) needs 'dtype'": sequential(input_layer(1, dtype="string")),
        "the activation 'relux' of layer 'head' (Dense) is not supported": one_dense(
            activation="relux"
        ),
        "the kernel_initializer 'STFT' of layer 'head' (Dense) needs the shape": one_dense(
            kernel_initializer=keras_object("STFT")
        ),
        "the model sets 'activity_regularizer' to \"L2\"": with_config(
            one_dense(), activity_regularizer=keras_object("L2")
        ),
        "'loss' is given for nested outputs, which are not supported": with_config(
            two_heads(loss={"p": ["mse", "mae"]}),
            output_layers={"p": [["kind", 0, 0], ["price", 0, 0]]},
        ),
        "loss 'MeanSquaredError' of output 'kind' has no reduction": two_heads(
            loss=keras_object("MeanSquaredError", reduction=None)
        ),
        "the model has layers that mlc does not support:\n  MixUp: 'it'\n"
        "    it mixes the rows": after_input([4, 4, 1], "MixUp"),
        "layer 'it' (Rescaling) has a scale for each channel": sequential(
            input_layer(3, 3, 3),
            layer("Rescaling", "it", scale=[1, 2, 3]),
            layer("MaxPooling2D", "pool", data_format="channels_first"),
        ),
        "the kernel_initializer 'Constant' of layer 'head' (Dense) needs 'value' to broadcast to "
        "(4, 3), but its shape is (2, 1)": one_dense(
            kernel_initializer=keras_object("Constant", value=[[1], [2]])
        ),
        "the bias_initializer 'Constant' of layer 'head' (Dense) needs 'value' to be": one_dense(
            bias_initializer=keras_object("Constant", value=[[1, 2, 3], [4]])
        ),
        "output 'price' has no loss": two_heads(loss=["mse", None]),
        "'loss' must be given for the model's outputs (kind, price), but has \"cost\"": two_heads(
            loss={"kind": "mse", "cost": "mse"}
        ),
        "loss 'str' of output 'kind' is not supported": two_heads(loss="str"),
        "optimizer 'Adam' needs 'ema_momentum' to be a number from 0 to 1": two_heads(
            optimizer=keras_object("Adam", use_ema=True, ema_momentum=2)
        ),
        "layer 'it' (Embedding) has input_dim=20000000, but its ids pass through float32": (
            after_input([3], "Embedding", input_dim=20_000_000, output_dim=2)
        ),
        "the kernel_constraint 'MaxNorm' of layer 'head' (Dense) needs 'axis'": one_dense(
            kernel_constraint=keras_object("MaxNorm", axis=2)
        ),
        "the learning_rate 'CosineDecay' of optimizer 'SGD' needs 'initial_learning": two_heads(
            optimizer=keras_object("SGD", learning_rate=keras_object("CosineDecay"))
        ),
    }
)
def test_bad_model(refusal, message, given):
    assert f"bad.json: {message}" in refusal(given)


@cases(
    {
        "--optimizer: optimizer 'adamm' is not supported\nnote: mlc has SGD": "--optimizer=adamm",
        "'Adam' has no setting 'beta1'\nnote: it has amsgrad, beta_1": "--optimizer=Adam(beta1=0)",
        "expected ',' or ')' at character 12": "--optimizer=Adam(lr=0.1",
        "--optimizer: expected": "--optimizer=__import__('os').system('touch x')",
        "one setting, which is given twice": "--optimizer=Adam(0.1, lr=0.2)",
        "may set only one of 'clipnorm'": "--optimizer=SGD(clipnorm=1, clipvalue=1)",
        "expected less nesting": "--loss=" + "(" * 10_000,
        "need their names": "--loss=BinaryCrossentropy(True)",
        "is not supported: it compares the rows of a batch in pairs": "--loss=circle",
        "has no reduction, but training needs one number": "--loss=Huber(reduction=None)",
        "needs an output of shape (batch, steps, classes)": "--loss=ctc",
        "is not supported: a program has one optimizer": "--optimizer=MultiOptimizer",
        "needs 'inner_optimizer' to be an optimizer": "--optimizer=LossScaleOptimizer",
        "needs 'ns_steps' to be at most 100": "--optimizer=Muon(ns_steps=101)",
        "needs class numbers, but the loss takes": "--metrics=sparse_categorical_accuracy",
        "--metrics: metric 'F2' of output 'head' is not supported": "--metrics=mae,F2",
        "would log 101 values, but the limit": f"--metrics=Recall(thresholds={[0.5] * 101})",
        "from 0 to 1, but it is 1.5": "--metrics=TruePositives(thresholds=1.5)",
        "needs 'class_id' to be a class from 0 to 2": "--metrics=Precision(class_id=3)",
        "needs 'top_k' to be at most the output's 3 classes": "--metrics=Precision(top_k=4)",
        "needs 'target_class_ids' to be classes": "--metrics=IoU(num_classes=2,target_class_ids=2)",
        "needs 'num_thresholds' to be from 2": "--metrics=AUC(num_thresholds=1)",
        "which --input-shape (5,) does not fit": "--input-shape=5",
        "an input of bad.json (input), but found 'image'": "--input-shape=image=4",
        "expected positive lengths": "--input-shape=None,4",
        "--batch-size": "--batch-size=0",
        "pentium9": "--cpu=pentium9",
        "--target takes cpu or cuda, not 'gpu'": "--target=gpu",
        "--replicas takes a whole number, 1 or more, not '0'": "--replicas=0",
        "a whole number up to 4096, not '4097'": "--replicas=4097",
        "1 or more, not 'two'": "--replicas=two",
        "--batch-size takes a whole number, 1 or more, not '0x10'": "--batch-size=0x10",
        "--bucket-size: expected a number of MiB": "--bucket-size=-1",
        "--bucket-size: expected a number of MiB from 0": "--bucket-size=nan",
        "--bucket-size = 25MB": "--bucket-size=25MB",
        "--local-batch-norm": "--local-batch-norm=perhaps",
        "--precision takes float32, tf32 or mixed_bfloat16": "--precision=mixed_float16",
        "--precision tf32 is only for GPUs; use it with --target cuda": "--precision=tf32",
        "--precision mixed_bfloat16 is only for GPUs": "--precision=mixed_bfloat16",
        "--emit ptx is only for GPUs": "--emit=ptx",
        "--gpu-arch is only for GPUs": "--gpu-arch=sm_90",
        "--gpu-arch sm_70 is too old; mlc needs sm_75": "--gpu-arch=sm_90,sm_70",
        "--gpu-arch takes names such as sm_75": "--gpu-arch=90",
        "or sm_90 (H100), not 'sm_90a'": "--gpu-arch=sm_90a",
        "--emit takes executable, library, mlir": "--emit=object",
        '--freeze: "nothing" matches no layer': "--freeze=nothing",
        "--unfreeze: '(a' is not a regular expression": "--unfreeze=(a",
        "did you mean --batch-size?": "--batch_size=3",
        "would be logged as 'step'": "--metrics=MeanSquaredError(name='step')",
        "would be logged as 'val_mae'": "--metrics=mae,MeanSquaredError(name='val_mae')",
        "--epochs": "--epochs=3",
        "would overwrite the model": "--output=./bad.json",
        "does not exist": "--output=absent/program",
    }
)
def test_bad_flag(refusal, message, given):
    assert message in refusal(one_dense(), given)


def test_a_deep_graph_is_read_without_recursion(refusal):
    """The fault is in the last of 10,000 layers, which are listed last to first."""
    chain = [layer("ReLU", f"n{index + 1}", f"n{index}") for index in range(9_998)]
    last = layer("Dense", "last", "n9998", units=0)
    model = functional(last, *reversed(chain), input_layer(4, name="n0"), outputs=["last"])
    assert "layer 'last' (Dense) needs 'units'" in refusal(model)


def test_no_value_anywhere_causes_a_crash(mlc, write_model):
    model = functional(
        input_layer(6, 6, 2),
        layer("Conv2D", "conv", "input", filters=2, kernel_size=[3, 3], strides=1, padding="same"),
        layer("Add", "add", "input", "conv"),
        layer("Reshape", "flat", "add", target_shape=[6, -1]),
        layer("SimpleRNN", "rnn", "flat", units=2, kernel_initializer=keras_object("Ones")),
        optimizer=keras_object("SGD", momentum=0.5),
        loss={"rnn": "mse"},
        metrics=["mae"],
    )
    values = [None, True, -1, 0, 2**31 - 1, 2**64, 0.5, "", "conv", [], [[]], [None, -1], {}]
    # A missing folder ends the command right after the import.
    errors = [
        mlc("compile", write_model(mutant), "-o", "absent/program", status=2).stderr
        for mutant in mutants(model, values, 100)
    ]
    assert {"absent/program" in error for error in errors} == {False, True}
