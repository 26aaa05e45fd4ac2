#include "cmd/flags/serve_flags.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <sstream>

#include "controller/minion/sources.h"
#include "controller/roster.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

// Adds a flag whose text `parse` turns into a value. A list may come in several parts.
template <typename T, typename ParseText>
CLI::Option* AddParsed(CLI::App& command, const std::string& name, const char* placeholder,
                       T& target, ParseText parse, const std::string& help) {
  const auto store = [name, &target,
                      parse = std::move(parse)](const std::vector<std::string>& parts) {
    absl::StatusOr<T> value = parse(Join(parts, ","));
    if (!value.ok()) throw CLI::ValidationError(name, std::string(MessageOf(value.status())));
    target = *std::move(value);
    return true;
  };
  return command.add_option(name, store, help)->type_name(placeholder)->take_all();
}

absl::StatusOr<Quantity> ParseAmount(std::string_view text) {
  const std::optional<Quantity> amount = Quantity::Parse(Trim(text));
  if (!amount || amount->sign() < 0 || text.find_first_of("0123456789") == std::string_view::npos)
    return BadInput("{} is not a quantity, such as 500m or 2Gi", Quoted(text));
  return *amount;
}

absl::StatusOr<Amounts> ParseAmounts(const std::string& list) {
  Amounts amounts;
  for (const std::string_view entry : Split(list, ',')) {
    const auto [name, text] = Cut(Trim(entry), '=');
    if (!Has(entry, "=") || !CheckQualifiedName(name).empty())
      return BadInput("{} is not NAME=QUANTITY", Quoted(entry));
    ASSIGN_OR_RETURN(const Quantity amount, ParseAmount(text));
    if (!amount.is_whole() && (name == "pods" || IsExtendedResource(name)))
      return BadInput("{} comes in whole units", name);
    amounts[std::string(name)] = amount;
  }
  return amounts;
}

absl::StatusOr<Duration> ParseTtl(const std::string& text) {
  const std::optional<Duration> ttl = ParseDuration(text);
  if (!ttl || *ttl < std::chrono::milliseconds(1))
    return BadInput("{} is not a time of at least 1ms, such as 30s", Quoted(text));
  return *ttl;
}

absl::StatusOr<std::optional<Duration>> ParseRetentionAge(const std::string& text) {
  const std::optional<Duration> age = ParseDuration(text);
  if (!age || *age < kWatchWindow)
    return BadInput("{} is not a time of at least 5m, such as 30d", Quoted(text));
  return age;
}

// A forgotten unit must not erase the history.
absl::StatusOr<std::optional<int64_t>> ParseSize(const std::string& text) {
  const std::optional<Quantity> size = Quantity::Parse(text);
  if (!size || *size < Quantity::Of("1Mi") || *size > Quantity::Of("1Ei"))
    return BadInput("{} is not a size from 1Mi to 1Ei, such as 10Gi", Quoted(text));
  return size->Units();
}

absl::StatusOr<Ipv4Range> ParseRange(const std::string& text) {
  const std::optional<Ipv4Range> range = Ipv4Range::Parse(text);
  if (!range || range->size < 4)
    return BadInput("{} is not an IPv4 range of at least four addresses, such as 10.96.0.0/16",
                    Quoted(text));
  return *range;
}

absl::StatusOr<int> ParsePrefixBits(const std::string& text) {
  if (const auto bits = ParseInteger<int>(text); bits >= 1 && bits <= 30) return *bits;
  return BadInput("{} is not a whole number from 1 to 30", Quoted(text));
}

absl::StatusOr<std::string> ParseHost(const std::string& text) {
  if (IpVersion(text) == 0 && !CheckDnsSubdomain(text).empty())
    return BadInput("{} is not an IP address or a host name", Quoted(text));
  return text;
}

absl::StatusOr<std::vector<std::string>> ParseWords(const std::string& list) {
  std::vector<std::string> words;
  for (const std::string_view word : Split(list, ',')) words.emplace_back(Trim(word));
  if (words.empty()) return BadInput("give `none`, or names");
  return words;
}

absl::StatusOr<std::vector<std::string>> ParseHosts(const std::string& list) {
  std::vector<std::string> hosts;
  for (const std::string_view host : Split(list, ',')) {
    ASSIGN_OR_RETURN(hosts.emplace_back(), ParseHost(Lower(Trim(host))));
  }
  return hosts;
}

void AddCloudFlags(CLI::App& command, CloudOptions& cloud) {
  const auto add_choice = [&](const char* name, std::string& target,
                              const std::vector<std::string>& choices, const char* help) {
    const auto parse = [choices](const std::string& text) -> absl::StatusOr<std::string> {
      if (Contains(choices, text)) return text;
      return BadInput("{} is not one of {}", Quoted(text), Join(choices, ", "));
    };
    AddParsed(command, name, "NAME", target, parse, Concat(help, Join(choices, ", ")))
        ->default_str(target);
  };
  command.option_defaults()->group("Clouds");
  add_choice("--cloud-provider", cloud.provider, CloudProviders(), "List minions from one of ");
  command.add_flag("--cloud-metadata-credentials", cloud.uses_metadata_service,
                   "With no other credentials, ask the metadata service of AWS or GCE");
  add_choice("--aws-node-names", cloud.aws_node_names, {"tag", "private-dns", "instance-id"},
             "What names an instance: ");
  AddParsed(command, "--openstack-gpu-aliases", "LIST", cloud.openstack_gpu_aliases, ParseWords,
            "The PCI aliases that are NVIDIA GPUs");
}

void AddMinionFlags(CLI::App& command, ServeOptions& options) {
  command.option_defaults()->group("Minions");
  MinionOptions& minions = options.minions;
  AddParsed(command, "--machines", "LIST", minions.machines, ExpandMachines,
            "Static minions, such as a,b,rack-{1..40}");
  command
      .add_option("--machines-file", minions.machines_file,
                  "A name a line, read again at each refresh")
      ->type_name("FILE");
  command
      .add_option("--minion-regexp", minions.name_pattern,
                  "Keep the minions whose whole name matches")
      ->type_name("RE");
  AddParsed(command, "--minion-cache-ttl", "TIME", minions.cache_ttl, ParseTtl,
            "How long a source's list is kept")
      ->default_str("30s");
  command.add_flag(
      "--health-check-minions", options.checks_minion_health,
      "A minion is Ready only when its kubelet answers or reports; with =false, when it is listed");
  command.add_flag("--simulate", options.simulates,
                   "Play every Node's kubelet; fixed when the data folder is made");

  command.option_defaults()->group("A minion's capacity");
  CapacityOptions& capacity = minions.sync.capacity;
  const auto add_count = [&](const char* name, int64_t& count, const char* help) {
    const auto parse = [](const std::string& text) -> absl::StatusOr<int64_t> {
      if (const auto number = ParseInteger<int32_t>(text); number >= 0) return *number;
      return BadInput("{} is not a whole number from 0 to 2147483647", Quoted(text));
    };
    AddParsed(command, name, "N", count, parse, help)->default_str(std::to_string(count));
  };
  add_count("--node-milli-cpu", capacity.cpu_millis, "Cpu, in thousandths of a core");
  AddParsed(command, "--node-memory", "Q", capacity.memory, ParseAmount, "Memory")
      ->default_str(capacity.memory.ToString());
  AddParsed(command, "--node-resources", "NAME=Q,...", capacity.other, ParseAmounts,
            "Other resources, such as nvidia.com/gpu=8");
  add_count("--max-pods", capacity.max_pods, "The most pods");
  add_count("--pods-per-core", capacity.pods_per_core, "If above 0, the most pods for each core");
  AddParsed(command, "--reserved", "NAME=Q,...", capacity.reserved, ParseAmounts,
            "What pods cannot have, such as cpu=100m,memory=1Gi");
}

void AddResourceFlags(CLI::App& command, ServeOptions& options) {
  command.option_defaults()->group("Metrics and resources");
  AddParsed(command, "--metric-resolution", "TIME", options.metric_resolution, ParseTtl,
            "How often kubelets are asked what is in use")
      ->default_str("15s");
  ResourceOptions& resources = options.resources;
  command.add_flag("--initial-resources", resources.sets_initial,
                   "Fill in a new pod's missing requests from what its images have used");
  const auto parse_percentile = [](const std::string& text) -> absl::StatusOr<int> {
    if (const int number = ParseInteger<int>(text).value_or(0); number >= 1 && number <= 100)
      return number;
    return BadInput("{} is not a whole number from 1 to 100", Quoted(text));
  };
  AddParsed(command, "--initial-resources-percentile", "N", resources.initial_percentile,
            parse_percentile, "The share of the samples that such a request covers")
      ->default_str(std::to_string(resources.initial_percentile));
  command.add_flag("--initial-resources-namespace-only", resources.initial_within_namespace,
                   "Use only the samples of the pod's own namespace");
  AddParsed(command, "--resource-override", "NAME=PERCENT,...", resources.ratios,
            OverrideRatios::Parse,
            "Derive requests from limits in the namespaces that opt in, such as\n"
            "memoryRequestToLimitPercent=50,cpuRequestToLimitPercent=25");
}

}  // namespace

void AddRetentionFlags(CLI::App& command, RetentionChoice& retention) {
  AddParsed(command, "--retention", "TIME", retention.age, ParseRetentionAge,
            "Drop history after this much running time; 30d until one is given");
  AddParsed(command, "--retention-size", "Q", retention.bytes, ParseSize,
            "Drop the oldest history beyond this size; 10Gi until one is given");
}

void AddServeFlags(CLI::App& command, ServeOptions& options) {
  command.add_option("--data-dir", options.data_dir, "Log, keys and kubeconfig; made if missing")
      ->type_name("DIR");
  command.add_option("--listen", options.listen, "Port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command.add_option("--config", "Any of these flags, as TOML")->type_name("FILE");
  AddParsed(command, "--controllers", "LIST", options.controllers, ParseWords,
            Concat("`none`, names, or -name to leave one out. All by default:\n",
                   Join(ControllerNames(), ", ")));
  const auto set_policy = [&options](const std::string& path) {
    if (path.empty()) throw CLI::ValidationError("--scheduler-config", "give a file, or `default`");
    options.scheduler_config = path;
  };
  command
      .add_option_function<std::string>(
          "--scheduler-config", set_policy,
          "A KubeSchedulerConfiguration, or `default`. It holds until another is given")
      ->type_name("FILE");
  AddRetentionFlags(command, options.retention);
  AddParsed(command, "--max-state-size", "Q", options.most_state_bytes, ParseSize,
            "Refuse new objects once all take this much; half of the memory by default");
  command.add_flag("--allow-privileged", options.rules.allow_privileged,
                   "Admit privileged containers");
  AddParsed(command, "--advertise-address", "HOST", options.advertise_address, ParseHost,
            "Where others reach this server; its certificate gets the name");
  CLI::Option* etcd = command
                          .add_option("--etcd-servers", options.etcd.servers,
                                      "Run as one replica of several, on this etcd")
                          ->type_name("URL,...")
                          ->delimiter(',');
  command.add_option("--etcd-cafile", options.etcd.ca_file, "The authority of etcd's certificates")
      ->type_name("FILE")
      ->needs(etcd);
  command
      .add_option("--etcd-certfile", options.etcd.certificate_file,
                  "The certificate that etcd is shown")
      ->type_name("FILE")
      ->needs(etcd);
  command.add_option("--etcd-keyfile", options.etcd.key_file, "Its key")
      ->type_name("FILE")
      ->needs(etcd);
  command.add_option("--etcd-prefix", options.etcd.prefix, "What the keys in etcd start with")
      ->type_name("PATH")
      ->needs(etcd)
      ->capture_default_str();
  AddParsed(command, "--tls-san", "HOST,...", options.more_names, ParseHosts,
            "More names for its certificate");
  command
      .add_option("--cors-allowed-origins", options.allowed_origins,
                  "Web pages whose origin matches may call the API")
      ->type_name("RE,...")
      ->delimiter(',');
  AddParsed(command, "--service-cluster-ip-range", "CIDR", options.rules.service_range, ParseRange,
            "From which Services get their addresses")
      ->default_str("10.96.0.0/16");
  AddParsed(command, "--cluster-cidr", "CIDR", options.pod_ranges.cluster, ParseRange,
            "From which Nodes get their pods' addresses")
      ->default_str("10.244.0.0/16");
  AddParsed(command, "--node-cidr-mask-size", "N", options.pod_ranges.node_prefix_bits,
            ParsePrefixBits, "The prefix length of each Node's part of it")
      ->default_str("24");
  AddMinionFlags(command, options);
  AddResourceFlags(command, options);
  AddCloudFlags(command, options.minions.cloud);
}

void ReadConfigFile(CLI::App& command) {
  if (command.count("--config") == 0) return;
  const auto path = command["--config"]->as<std::string>();
  const absl::StatusOr<std::string> content = ReadTextFile(path);
  if (!content.ok())
    throw CLI::ValidationError("--config", std::string(MessageOf(content.status())));
  std::istringstream lines(*content);
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(lines)) {
    std::string name = item.fullname();
    std::ranges::replace(name, '_', '-');
    CLI::Option* option = command.get_option_no_throw("--" + name);
    if (option == nullptr || IsOneOf(name, {"config", "help"}))
      throw CLI::ValidationError(path,
                                 Concat(Quoted(item.fullname()), " is not a flag that it can set"));
    if (option->count() > 0) continue;
    option->add_result(item.inputs);
    option->run_callback();
  }
}

}  // namespace muster
