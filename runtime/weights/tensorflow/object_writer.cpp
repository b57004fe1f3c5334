// tf.keras restores by walking its own objects and the stored graph side by side, from the model
// down. So the graph needs just the paths to the weights, under tf.keras's names for each step.
#include "runtime/engine/variables.h"
#include "runtime/weights/keras/config.h"
#include "runtime/weights/names.h"
#include "runtime/weights/sublayers.h"
#include "runtime/weights/tensorflow/schema.pb.h"
#include "runtime/weights/tensorflow/variables.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace mlc::weights::tensorflow {
namespace {

bool isSequential(const abi::Model &model) {
  auto config = nlohmann::json::parse(model.kerasConfig, nullptr, /*allow_exceptions=*/false);
  return config.is_object() && config["class_name"] == "Sequential";
}

class GraphBuilder {
public:
  explicit GraphBuilder(const abi::Model &model) : model(model) { graph.add_objects(); }

  /// Returns the key for its value.
  std::string addVariable(const std::string &path, const std::string &fullName) {
    proto::Object::Attribute &value = *graph.mutable_objects(objectAt(path))->add_attributes();
    value.set_name(kValueAttribute);
    value.set_full_name(fullName);
    value.set_key(path + kValueSuffix);
    return value.key();
  }

  /// The path of a layer that has weights, or of a model around one. Ask in the model's order.
  const std::string &pathOf(int64_t layer) {
    if (auto known = layers.find(layer); known != layers.end())
      return known->second;
    int64_t parent = model.layers[layer].parent;
    std::string path = join(pathOf(parent), kLayerChild + std::to_string(withWeights[parent]++));
    int object = objectAt(path);
    // Until a Sequential model is built, it can find its layers only by their place among all.
    if (parent < 0 ? rootIsSequential : model.layers[parent].className == "Sequential") {
      auto place =
          std::ranges::count(std::span(model.layers).first(layer), parent, &abi::Layer::parent);
      addChild(objectAt(pathOf(parent)), "layer-" + std::to_string(place), object);
    }
    return layers[layer] = path;
  }

  std::string encode() const { return graph.SerializeAsString(); }

private:
  void addChild(int parent, std::string_view name, int object) {
    proto::Object::Child &child = *graph.mutable_objects(parent)->add_children();
    child.set_name(name);
    child.set_object(object);
  }

  /// Adds what is missing of the objects on the way to it.
  int objectAt(std::string_view path) {
    if (auto known = objects.find(path); known != objects.end())
      return known->second;
    int parent = objectAt(outerParts(path)), object = graph.objects_size();
    graph.add_objects();
    addChild(parent, lastParts(path), object);
    return objects[std::string(path)] = object;
  }

  const abi::Model &model;
  bool rootIsSequential = isSequential(model);
  proto::ObjectGraph graph;
  std::map<std::string, int, std::less<>> objects{{"", 0}};
  std::map<int64_t, std::string> layers{{-1, ""}};
  std::map<int64_t, int> withWeights; ///< How many of each model's layers have been added.
};

/// Gives the paths from one layer to its weights, which must be asked for in order: "kernel", or
/// "cell/cells/1/kernel" for ".../cell/cells/lstm_cell_1/vars/0".
class PathsWithin {
public:
  PathsWithin(const abi::Model &model, const keras::ConfiguredLayers &configured)
      : model(model), configured(configured) {}

  std::string of(const abi::Variable &weight) {
    const keras::ConfiguredLayer *owner = keras::findOwner(configured, weight.path);
    std::string className = owner ? owner->className : model.layers[weight.owner].className;
    bool isDepthwise = className.starts_with("DepthwiseConv") && weight.name == "kernel";
    return join(toSublayer(sublayerOf(model, weight)),
                isDepthwise ? "depthwise_kernel" : weight.name);
  }

private:
  std::string toSublayer(std::string_view path) {
    if (path.empty())
      return "";
    std::string_view outer = outerParts(path), attribute = lastParts(path), list = lastParts(outer);
    if (list != "layers" && list != "cells") {
      bool isPrivate = attribute.ends_with("_dense") && !attribute.starts_with('_');
      return join(toSublayer(outer), (isPrivate ? "_" : "") + std::string(attribute));
    }
    std::map<std::string_view, size_t> &members = lists[outer];
    std::string number = std::to_string(members.emplace(attribute, members.size()).first->second);
    return list == "cells" ? join(toSublayer(outer), number)
                           : join(toSublayer(outerParts(outer)), kLayerChild + number);
  }

  const abi::Model &model;
  const keras::ConfiguredLayers &configured;
  std::map<std::string_view, std::map<std::string_view, size_t>> lists;
};

} // namespace

Objects makeObjects(const abi::Model &model, const State &state) {
  GraphBuilder graph(model);
  Objects objects;
  keras::ConfiguredLayers configured = keras::layersByPath(model.kerasConfig);
  for (const ModelLayer &layer : layersOf(model, Format::TensorFlowObjects)) {
    PathsWithin paths(model, configured);
    for (size_t i : layer.weights) {
      const abi::Variable &weight = model.variables[i];
      std::string within = paths.of(weight);
      std::string key =
          graph.addVariable(join(graph.pathOf(weight.owner), within), join(layer.name, within));
      std::span<const char> bytes = state[i].as<char>();
      abi::DType dtype = weight.dtype;
      // TensorFlow converts nothing when it restores.
      if (isCount(weight)) {
        int64_t &count = objects.counts.emplace_back(std::llround(state[i].as<float>().front()));
        bytes = {reinterpret_cast<const char *>(&count), sizeof count};
        dtype = abi::DType::I64;
      }
      objects.tensors[key] = {
          dataType(typeName(dtype)), weight.shape, {bytes.begin(), bytes.end()}};
    }
  }
  objects.graph = graph.encode();
  return objects;
}

} // namespace mlc::weights::tensorflow
