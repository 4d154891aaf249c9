#include "job/switchboard.h"

#include "model/failure.h"
#include "util/clock.h"

namespace busbar {

void Switchboard::attach(std::unique_ptr<Link> link) {
  const std::lock_guard lock(linkMutex_);
  rank_ = link->rank();
  size_ = link->size();
  link_ = std::move(link);
}

void Switchboard::send(int to, const std::string& data) {
  if (data.size() >= kLargestMessage) throw Error(kExitInternal, "a control message is too large");
  const std::lock_guard lock(linkMutex_);
  link_->send(to, static_cast<char>(Topic::Data) + data);
}

std::optional<std::string> Switchboard::receive(int from) {
  const auto take = [&]() -> std::optional<std::string> {
    const std::lock_guard lock(queueMutex_);
    std::deque<std::string>& queue = data_[from];
    if (queue.empty()) return std::nullopt;
    std::string data = std::move(queue.front());
    queue.pop_front();
    return data;
  };
  if (auto data = take()) return data;
  exchange();
  return take();
}

std::map<int, std::string> Switchboard::receiveFromAny() {
  exchange();
  const std::lock_guard lock(queueMutex_);
  std::map<int, std::string> messages;
  for (auto& [from, queue] : data_) {
    if (queue.empty()) continue;
    messages[from] = std::move(queue.front());
    queue.pop_front();
  }
  return messages;
}

bool Switchboard::startBarrier() {
  const std::lock_guard lock(linkMutex_);
  return link_->startBarrier();
}

bool Switchboard::barrierDone() {
  const std::lock_guard lock(linkMutex_);
  return link_->barrierDone();
}

void Switchboard::close() {
  closed_ = true;
  const std::lock_guard lock(linkMutex_);
  if (!link_) return;
  const size_t peers = rank_ == 0 ? size_ - 1 : 1;
  for (size_t i = 0; i < peers; ++i)
    link_->send(rank_ == 0 ? static_cast<int>(i) + 1 : 0, {static_cast<char>(Topic::Goodbye)});
  // A goodbye is a peer's last message, so after it none of the watchdog's can still be on its way.
  waitUntil([&] {
    if (link_->mayCloseWithUnreadMessages()) return true;
    std::vector<Arrival> arrivals = link_->poll();
    const std::lock_guard queues(queueMutex_);
    for (Arrival& arrival : arrivals) sort(arrival);
    return departed_.size() >= peers;
  });
  link_->close();
  link_.reset();
}

void Switchboard::post(Message message) {
  const std::lock_guard lock(queueMutex_);
  outbox_.push_back(std::move(message));
}

std::vector<Message> Switchboard::collect() {
  const std::lock_guard lock(queueMutex_);
  return std::exchange(control_, {});
}

std::string Switchboard::obstacle() {
  const std::lock_guard lock(queueMutex_);
  return obstacle_;
}

void Switchboard::exchange() {
  const std::lock_guard lock(linkMutex_);
  if (!link_ || broken_) return;
  std::unique_lock queues(queueMutex_);
  const std::vector<Message> outgoing = std::exchange(outbox_, {});
  queues.unlock();

  std::vector<Arrival> arrivals;
  const auto failure = failureOf([&] {
    for (const Message& message : outgoing) link_->send(message.peer, static_cast<char>(message.topic) + message.body);
    arrivals = link_->poll();
  });
  broken_ = failure.has_value();

  queues.lock();
  obstacle_ = link_->obstacle();
  for (Arrival& arrival : arrivals) sort(arrival);
  if (failure) control_.push_back({rank_, Topic::Broken, pack(*failure)});
}

void Switchboard::sort(Arrival& arrival) {
  if (!arrival.message || arrival.message->empty()) {
    if (departed_.insert(arrival.from).second) control_.push_back({arrival.from, Topic::Lost});
    return;
  }
  const auto topic = static_cast<Topic>(arrival.message->front());
  std::string body = std::move(arrival.message->erase(0, 1));
  if (topic == Topic::Data) {
    data_[arrival.from].push_back(std::move(body));
  } else if (topic == Topic::Goodbye) {
    departed_.insert(arrival.from);
  } else {
    control_.push_back({arrival.from, topic, std::move(body)});
  }
}

}  // namespace busbar
