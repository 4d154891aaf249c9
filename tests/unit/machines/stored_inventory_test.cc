// Inventories that were stored: as a lone node's baseline, and in the records of 0.1.0.
#include <regex>

#include "cluster/record/earlier_record.h"
#include "cluster/record/inventory_facts.h"
#include "cluster/record/inventory_json.h"
#include "tests/unit/machines/checked_cluster.h"

namespace busbar::test::machines {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Checked checkAlone(const Machine& machine, const std::optional<Inventory>& baseline) {
  Evidence evidence = evidenceOf({read(machine)});
  evidence.criteria.baseline = Baseline{{{8, 20}}};
  evidence.criteria.baseline->inventory = baseline;
  fitEarlierBaseline(evidence);
  return check(evidence);
}

// As 0.1.0 wrote it, with `changes` to its strings.
Inventory storedByEarlierRelease(const Settings& changes = {}) {
  Settings facts{{"the GPU model", "NVIDIA H100 80GB HBM3"},
                 {"the NCCL version", "2.28.9"},
                 {"the number of GPUs", "2"},
                 {"the number of active RDMA ports", "3"},
                 {"the total RDMA rate in Gb/s", "900"},
                 {"RDMA port mlx5_0:1", "ACTIVE at 400 Gb/s"},
                 {"RDMA port mlx5_1:1", "ACTIVE at 400 Gb/s"},
                 {"RDMA port mlx5_2:1", "ACTIVE at 100 Gb/s"},
                 {"RDMA port mlx5_3:1", "DOWN"}};
  for (const std::string gpu : {"GPU 0 ", "GPU 1 "}) {
    facts.insert({{gpu + "pcie_width", "16"},
                  {gpu + "pcie_max_width", "16"},
                  {gpu + "nvlinks_active", "18"},
                  {gpu + "ecc_uncorrected", "0"},
                  {gpu + "throttling", "none"}});
  }
  for (const auto& [key, value] : changes) facts[key] = value;
  Json strings = Json::object();
  for (const auto& [key, value] : facts) strings.add(key, value);
  Inventory inventory = readInventory(Json::object({{"gpus", 2}, {"line_rate", 50}, {"inventory", strings}}));
  if (changes.empty()) {
    EXPECT_EQ(factsOfInventory(inventory), facts);
  }
  return inventory;
}

Checked checkEarlier(const Settings& changes) {
  Evidence evidence = withOddNode(storedByEarlierRelease(), storedByEarlierRelease(changes));
  evidence.method = earlierMethod();
  return check(evidence);
}

TEST(LoneNode, IsHeldToItsBaselinesInventory) {
  const Machine then = known("DgxH100");
  const Inventory baseline = read(then);
  expectCleanPass(checkAlone(then, baseline));
  expectOneFinding(checkAlone(Machine(then).remove("mlx5_4"), baseline),
                   "compute ports is 7, against 8 for the baseline", {0});
  expectOneFinding(checkAlone(Machine(then).setState(named("mlx5_", {0, 3, 4, 5, 6, 9, 10, 11}), "DOWN"), baseline),
                   "are DOWN", {0});
  expectPassWithWarning(checkAlone(Machine(then).setState({"mlx5_7"}, "DOWN"), baseline), "port mlx5_7:1 is down");

  Machine slower = then;
  for (Nic& nic : slower.nics) nic.card.gigabits /= 2;
  expectOneFinding(checkAlone(slower, baseline), "at 200 Gb/s, against 400 for the baseline", {0});
  Machine fewer = then;
  fewer.gpus.pop_back();
  expectOneFinding(checkAlone(fewer, baseline), "the number of GPUs is 7, against 8 for the baseline", {0});
  expectOneFinding(checkAlone(known("H100PcieUnbridged"), read(known("H100PcieBridged"))),
                   "0 active NVLinks, against 12 for the baseline", {0});
}

TEST(LoneNode, SaysWhenItsBaselineIsOfNoUse) {
  for (const std::optional<Inventory>& baseline : {std::optional<Inventory>(), std::optional(read(known("AwsP5en")))}) {
    const Checked checked = checkAlone(known("AzureH100"), baseline);
    EXPECT_THAT(checked.findings, IsEmpty());
    EXPECT_THAT(checked.gaps, Contains(HasSubstr("the inventory against the baseline")));
  }
}

TEST(LoneNode, NeedsNoNetworkButOnePortDownIsAFault) {
  expectPassWithWarning(checkAlone(known("AzureH100").setState(namedInTurn("mlx5_ib", 8), "DOWN"), {}), "are DOWN");
  expectOneFinding(checkAlone(known("AzureH100").setState({"mlx5_ib1"}, "DOWN"), {}), "mlx5_ib1:1 is DOWN", {0});
}

TEST(LoneNode, PassesAgainstWhatTheEarlierReleaseStoredOfIt) {
  for (const char* name : {"DgxH100WithFastStorage", "OciH100", "SriovHost", "BondedRoce", "SocketDirect", "DgxB200",
                           "HgxB200WithoutNetwork", "GkePodWithOneNic"}) {
    SCOPED_TRACE(name);
    const Machine machine = known(name);
    expectCleanPass(checkAlone(machine, inventoryOfFacts(factsOfInventory(read(machine)), 8)));
  }
  const Inventory stored = inventoryOfFacts(factsOfInventory(read(known("DgxH100"))), 8);
  expectOneFinding(checkAlone(known("DgxH100").remove("mlx5_4"), stored), "7, against 8 for the baseline", {0});
}

TEST(EarlierRecord, GivesItsFindingsAgain) {
  expectCleanPass(checkEarlier({}));
  const std::vector<std::pair<Settings, std::string>> cases{
      {{{"RDMA port mlx5_1:1", "DOWN"}}, "compute port mlx5_1:1 is DOWN"},
      {{{"RDMA port mlx5_1:1", "ACTIVE at 200 Gb/s"}}, "compute port mlx5_1:1 is at 200 Gb/s, against 400"},
      {{{"GPU 0 nvlinks_active", "17"}}, "GPU 0 has 17 active NVLinks, against 18"},
      {{{"GPU 1 ecc_uncorrected", "3"}}, "GPU 1 has 3 uncorrected ECC errors"},
      {{{"GPU 0 throttling", "hardware slowdown, heat"}}, "GPU 0 is throttled by hardware slowdown, heat"},
      {{{"unusable", "GPU 1 is lost"}}, "GPU 1 is lost"}};
  for (const auto& [changes, words] : cases) expectOneFinding(checkEarlier(changes), "host n3: " + words, {3});
}

TEST(EarlierRecord, BlamesNoHostForItsModelAnIdleReadingOrAStoragePort) {
  expectOneFinding(checkEarlier({{"the GPU model", "NVIDIA H200"}}), "the GPU model is NVIDIA H200", {});
  expectOneFinding(checkEarlier({{"GPU 1 pcie_width", "8"}}), "GPU 1 has 8 PCIe lanes at rest", {});
  expectOneFinding(checkEarlier({{"GPU 1 throttling", "hardware slowdown"}}), "in one reading at rest", {});
  expectPassWithWarning(checkEarlier({{"RDMA port mlx5_2:1", "DOWN"}}), "mlx5_2:1");
}

TEST(StoredInventory, ThatIsAbsentIsNone) { EXPECT_THAT(readInventory(Json::object({{"gpus", 8}})).gpus, IsEmpty()); }

TEST(StoredInventory, KeepsTheNewerReadingsAndOpensWithoutThem) {
  Inventory inventory = read(known("DgxH100"));
  inventory.watchedSeconds = 42.5;
  Json node = Json::object();
  addInventory(node, inventory);
  EXPECT_EQ(readInventory(node).watchedSeconds, 42.5);
  const std::regex newer("nvlink_rate|root_port|watched_seconds");
  const Inventory older = readInventory(Json::parse(std::regex_replace(node.dump(), newer, "other_$&")));
  EXPECT_EQ(older.watchedSeconds, 0);
  EXPECT_EQ(older.gpus.at(0).nvlinkRate, 0);
  EXPECT_EQ(older.gpus.at(0).activeNvlinks, 18);
}

TEST(StoredInventory, ThatIsDamagedIsRefusedByItsKey) {
  Json node = Json::object();
  addInventory(node, read(known("AzureGb200")));
  const auto readWith = [&](const std::string& from, const std::string& to) {
    std::string text = node.dump();
    return [text = text.replace(text.find(from), from.size(), to)] { readInventory(Json::parse(text)); };
  };
  EXPECT_THAT(readWith("\"compute\"", "\"best\""), ThrowsMessage<JsonError>(HasSubstr("hardware.ports[0].role")));
  EXPECT_THAT(readWith("\"active_nvlinks\"", "\"links\""),
              ThrowsMessage<JsonError>(HasSubstr("gpus[0].active_nvlinks")));
}

}  // namespace
}  // namespace busbar::test::machines
