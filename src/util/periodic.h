// A thread that repeats a task until its owner goes.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace busbar {

// Declare it last in its owner, so that it starts after, and stops before, all that the task uses.
class Periodic {
 public:
  Periodic(double seconds, std::function<void()> task)
      : thread_([this, seconds, task = std::move(task)] {
          while (rest(seconds)) task();
        }) {}

  ~Periodic() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  bool rest(double seconds) {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return stopping_; });
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace busbar
