"""Writes Keras 3's JSON by hand, which is quick, and can say what Keras would refuse to."""

import json
import random


def keras_object(class_name, **config):
    return {"class_name": class_name, "config": config}


def layer(class_name, name, *inputs, **config):
    """`inputs` are the names of layers, for a Functional model."""
    tensors = [
        {"class_name": "__keras_tensor__", "config": {"keras_history": [source, 0, 0]}}
        for source in inputs
    ]
    return {
        "module": "keras.layers",
        "class_name": class_name,
        "name": name,
        "config": {"name": name, **config},
        "inbound_nodes": [{"args": [tensors], "kwargs": {}}] if inputs else [],
    }


def input_layer(*shape, name="input", **config):
    return layer("InputLayer", name, batch_shape=[None, *shape], **config)


def sequential(*layers, **compile_config):
    config = {"name": "model", "layers": list(layers)}
    return {"class_name": "Sequential", "config": config, "compile_config": compile_config}


def functional(*layers, outputs=None, **compile_config):
    """By default the last layer is the output."""
    model = sequential(*layers, **compile_config)
    model["class_name"] = "Functional"
    inputs = [each["name"] for each in layers if each["class_name"] == "InputLayer"]
    model["config"]["input_layers"] = [[name, 0, 0] for name in inputs]
    model["config"]["output_layers"] = [[name, 0, 0] for name in outputs or [layers[-1]["name"]]]
    return model


def one_dense(**config):
    return sequential(input_layer(4), layer("Dense", "head", **{"units": 3, **config}))


def two_heads(**compile_config):
    return functional(
        input_layer(4),
        layer("Dense", "kind", "input", units=3, activation="softmax"),
        layer("Dense", "price", "input", units=1),
        outputs=["kind", "price"],
        **compile_config,
    )


def mutants(model, values, count):
    """Yields copies of the model, each with one of `values` in some place. They never vary."""

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    chooser = random.Random(0)
    for _ in range(count):
        mutant = json.loads(json.dumps(model))
        node, key = chooser.choice(list(places(mutant)))
        node[key] = chooser.choice(values)
        yield mutant
