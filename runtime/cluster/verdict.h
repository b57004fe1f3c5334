#pragma once

#include "runtime/cluster/message.h"

#include <exception>

namespace mlc::cluster {

/// How a job has ended. The chief decides it once, for all.
struct Verdict {
  enum class Status : uint8_t { Done, Failed, BadInput, Stopped };

  Status status = Status::Done;
  std::string text;

  bool isFailure() const { return status == Status::Failed || status == Status::BadInput; }

  /// An `InputError` and a `std::runtime_error` stand for the two kinds of failure.
  static Verdict of(const std::exception &error);
  std::exception_ptr toException() const;

  static Verdict takeFrom(Message &message) {
    return {message.take<Status>(), message.take<std::string>()};
  }
  Message as(Topic topic) const { return Message(topic, status, text); }
};

} // namespace mlc::cluster
