#include "runtime/api/boundary.h"

#include "runtime/hooks/by_products.h"
#include "runtime/training/jobs.h"

#include <new>

namespace mlc::api {
namespace {

// A field that a later version put into a struct's final padding would not change its size.
#define MLC_ENDS_WITH(Struct, field)                                                               \
  static_assert(offsetof(Struct, field) + sizeof(decltype(Struct::field)) == sizeof(Struct))
MLC_ENDS_WITH(mlc_cluster_options, on_note);
MLC_ENDS_WITH(mlc_model_options, cluster);
MLC_ENDS_WITH(mlc_load_options, renames);
MLC_ENDS_WITH(mlc_batch, sample_weights);
MLC_ENDS_WITH(mlc_data_options, encoding);
MLC_ENDS_WITH(mlc_callbacks, hook_files);
MLC_ENDS_WITH(mlc_fit_options, callback_specs);

constexpr const char *kNoMemory = "out of memory"; // Short enough to need no allocation.
thread_local std::string lastMessage;

mlc_status failure(mlc_status status, const char *message) noexcept {
  try {
    lastMessage = message;
  } catch (const std::bad_alloc &) {
    lastMessage = kNoMemory;
  }
  return status;
}

} // namespace

mlc_status currentFailure() noexcept {
  try {
    throw;
  } catch (const InputError &error) {
    return failure(MLC_BAD_INPUT, error.what());
  } catch (const Interrupted &error) {
    return failure(MLC_STOPPED, error.what());
  } catch (const Incomplete &error) {
    return failure(MLC_INCOMPLETE, error.what());
  } catch (const std::bad_alloc &) {
    return failure(MLC_FAILED, kNoMemory);
  } catch (const std::exception &error) {
    return failure(MLC_FAILED, error.what());
  } catch (...) {
    return failure(MLC_FAILED, "unknown failure");
  }
}

std::vector<std::string> copyTexts(mlc_texts texts, const char *name) {
  std::string each = std::format("each of {}", name);
  std::vector<std::string> copies(texts.count);
  for (size_t i = 0; i < texts.count; ++i)
    copies[i] = required(required(texts.items, name)[i], each.c_str());
  return copies;
}

int checkedThreads(int32_t threads) {
  constexpr int kMaxThreads = 1024;
  if (threads < 0 || threads > kMaxThreads)
    throw InputError(
        std::format("the thread limit must be from 0 to {}, but is {}", kMaxThreads, threads));
  return threads;
}

} // namespace mlc::api

int mlc_api_version() { return MLC_API_VERSION_MAJOR * 1000 + MLC_API_VERSION_MINOR; }

const char *mlc_error_message() { return mlc::api::lastMessage.c_str(); }
