// Amazon EC2.
#include <re2/re2.h>

#include "controller/minion/cloud/aws_profile.h"
#include "controller/minion/cloud/program.h"
#include "controller/minion/cloud/web_cloud.h"
#include "controller/minion/cloud/xml.h"

namespace muster {
namespace {

// The region that knows the names of the others.
constexpr std::string_view kFirstRegion = "us-east-1";

std::string ScopeOf(std::string_view region) { return Concat("aws:amz:", region, ":ec2"); }

class Aws final : public WebCloud {
 public:
  Aws(CloudOptions options, const AwsProfile& profile, std::string region)
      : WebCloud(FirstOf({Setting("AWS_CA_BUNDLE"), profile["ca_bundle"]})),
        options_(std::move(options)),
        region_(std::move(region)),
        endpoint_(FirstOf({Setting("AWS_ENDPOINT_URL_EC2"), Setting("AWS_ENDPOINT_URL"),
                           profile["ec2.endpoint_url"], profile["endpoint_url"]})) {}

 private:
  absl::StatusOr<std::vector<Minion>> ListMachines() override {
    std::vector<Minion> minions;
    absl::Status status =
        ForEachPage([&](const std::string& token) { return ReadPage(token, minions); });
    has_listed_ |= status.ok();
    if (status.ok()) return minions;
    if (!has_listed_ && !absl::IsUnauthenticated(status) && IsRegionUnknown())
      return Failure("AWS has no region {}", Quoted(region_));
    return status;
  }

  // A mistyped region looks like an outage: its host name does not resolve.
  bool IsRegionUnknown() {
    if (!RE2::FullMatch(region_, "[a-z]{2}-[a-z]+-\\d+") || region_.starts_with("cn-") ||
        region_ == kFirstRegion)
      return false;  // China and the governments' clouds are apart from the rest.
    const auto reply = Ask("DescribeRegions", "AllRegions=true", kFirstRegion);
    if (!reply.ok()) return false;
    const auto regions = reply->document_element().child("regionInfo").children("item");
    return !regions.empty() &&
           std::none_of(regions.begin(), regions.end(), [&](pugi::xml_node region) {
             return TextAt(region, "regionName") == region_;
           });
  }

  // libcurl signs a query string wrongly, so everything goes in the body.
  absl::StatusOr<pugi::xml_document> Ask(std::string_view action, std::string_view form,
                                         std::string_view region) {
    const std::string usual =
        Concat("https://ec2.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
    return XmlOf(Call({.url = WithoutEndSlash(FirstOf({endpoint_, usual})) + "/",
                       .body = Concat("Action=", action, "&Version=2016-11-15&", form),
                       .signature = {.scope = ScopeOf(region)}}),
                 Concat(action, "Response"));
  }

  absl::StatusOr<std::string> ReadPage(const std::string& token, std::vector<Minion>& minions) {
    ASSIGN_OR_RETURN(
        const pugi::xml_document page,
        Ask("DescribeInstances", Form({{"MaxResults", "1000"}, {"NextToken", token}}), region_));
    const pugi::xml_node root = page.document_element();
    for (const pugi::xml_node reservation : root.child("reservationSet").children("item")) {
      for (const pugi::xml_node instance : reservation.child("instancesSet").children("item")) {
        if (IsOneOf(TextAt(instance, "instanceState/name"),
                    {"stopping", "stopped", "shutting-down", "terminated"}))
          continue;
        ASSIGN_OR_RETURN(minions.emplace_back(), Describe(instance));
      }
    }
    return std::string(TextAt(root, "nextToken"));
  }

  absl::StatusOr<Minion> Describe(pugi::xml_node instance) {
    const std::string_view id = TextAt(instance, "instanceId");
    const std::string_view dns_name = TextAt(instance, "privateDnsName");
    Machine machine{.is_running = TextAt(instance, "instanceState/name") == "running",
                    .region = region_,
                    .zone = std::string(TextAt(instance, "placement/availabilityZone")),
                    .type = std::string(TextAt(instance, "instanceType"))};
    machine.provider_id = Concat("aws:///", machine.zone, "/", id);
    AddAddress(machine, "InternalIP", TextAt(instance, "privateIpAddress"));
    AddAddress(machine, "InternalIP", TextAt(instance, "ipv6Address"));
    AddAddress(machine, "ExternalIP", TextAt(instance, "ipAddress"));
    AddAddress(machine, "InternalDNS", dns_name);
    ASSIGN_OR_RETURN(machine.size, SizeOf(machine.type));
    const int64_t cpus = CountOf(TextAt(instance, "cpuOptions/coreCount")) *
                         CountOf(TextAt(instance, "cpuOptions/threadsPerCore"));
    if (cpus > 0) machine.size.cpus = cpus;

    if (options_.aws_node_names == "instance-id") return NameMachine({id}, std::move(machine));
    std::string_view tagged;
    for (const pugi::xml_node tag : instance.child("tagSet").children("item")) {
      if (options_.aws_node_names == "tag" && TextAt(tag, "key") == "Name")
        tagged = TextAt(tag, "value");
    }
    return NameMachine({tagged, dns_name, id}, std::move(machine));
  }

  // One type at a time, since an unknown one fails the whole call.
  absl::StatusOr<MachineSize> SizeOf(const std::string& type) {
    if (const auto known = sizes_.find(type); known != sizes_.end()) return known->second;
    const auto reply = Ask("DescribeInstanceTypes", Form({{"InstanceType.1", type}}), region_);
    if (Has(MessageOf(reply.status()), "InvalidInstanceType")) return sizes_[type];
    if (!reply.ok()) return reply.status();
    const pugi::xml_node entry = reply->document_element().child("instanceTypeSet").child("item");
    MachineSize size{
        .cpus = CountOf(TextAt(entry, "vCpuInfo/defaultVCpus")),
        .memory_bytes = CountOf(TextAt(entry, "memoryInfo/sizeInMiB")) * kMebibyte,
        .disk_bytes = CountOf(TextAt(entry, "instanceStorageInfo/totalSizeInGB")) * 1'000'000'000};
    for (const pugi::xml_node gpu : entry.child("gpuInfo").child("gpus").children("item")) {
      // A fraction of a card shows in the guest as one device.
      if (Lower(TextAt(gpu, "manufacturer")) == "nvidia")
        size.gpus += std::max<int64_t>(CountOf(TextAt(gpu, "count")), 1);
    }
    return sizes_[type] = size;
  }

  // Reads the files anew, since other programs put fresh keys there.
  absl::StatusOr<Login> LogIn() override {
    if (!Setting("AWS_ACCESS_KEY_ID").empty()) {
      credentials_name_ = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
      return WithKey(Setting("AWS_ACCESS_KEY_ID"), Setting("AWS_SECRET_ACCESS_KEY"),
                     Setting("AWS_SESSION_TOKEN"));
    }
    ASSIGN_OR_RETURN(const AwsProfile profile, AwsProfile::Read());
    credentials_name_ = Concat("the profile ", Quoted(profile.name));
    constexpr std::string_view kAdvice =
        "which Muster does not follow; use a profile whose credential_process is `aws configure "
        "export-credentials --profile NAME`";
    if (!Setting("AWS_WEB_IDENTITY_TOKEN_FILE").empty())
      return Failure("AWS_WEB_IDENTITY_TOKEN_FILE is set, {}", kAdvice);
    for (const char* key : {"role_arn", "sso_session", "sso_start_url"}) {
      if (!profile[key].empty()) return Failure("{} has {}, {}", credentials_name_, key, kAdvice);
    }
    if (!profile["aws_access_key_id"].empty()) {
      return WithKey(profile["aws_access_key_id"], profile["aws_secret_access_key"],
                     profile["aws_session_token"]);
    }
    if (!profile["credential_process"].empty()) return FromProcess(profile["credential_process"]);
    if (options_.uses_metadata_service && Lower(Setting("AWS_EC2_METADATA_DISABLED")) != "true")
      return FromMetadata();
    return Failure(
        "there are no credentials: set AWS_ACCESS_KEY_ID, put aws_access_key_id in {}, or allow "
        "--cloud-metadata-credentials",
        credentials_name_);
  }

  absl::StatusOr<Login> FromProcess(const std::string& command) {
    ASSIGN_OR_RETURN(const ProgramResult result, RunProgram({"sh", "-c", command}, patience()));
    if (!result.succeeded) return Failure("the credential_process of {} fails", credentials_name_);
    return FromDocument(ParseJson(result.output).value_or(Json()), "SessionToken");
  }

  absl::StatusOr<Login> FromMetadata() {
    credentials_name_ = "the metadata service";
    const std::string base = WithoutEndSlash(
        FirstOf({Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "http://169.254.169.254"}));
    ASSIGN_OR_RETURN(const WebReply token,
                     Send({.url = base + "/latest/api/token",
                           .headers = {"x-aws-ec2-metadata-token-ttl-seconds: 300"},
                           .method = "PUT",
                           .avoids_proxy = true}));
    WebRequest request{.url = base + "/latest/meta-data/iam/security-credentials/",
                       .headers = {"x-aws-ec2-metadata-token: " + Conceal(token.body)},
                       .avoids_proxy = true};
    const absl::StatusOr<WebReply> role = Send(request);
    if (!role.ok()) return Within("cannot learn this instance's role", role.status());
    request.url += Trim(role->body);
    ASSIGN_OR_RETURN(const Json document, SendForJson(request));
    return FromDocument(document, "Token");
  }

  absl::StatusOr<Login> FromDocument(const Json& document, std::string_view token_key) {
    ASSIGN_OR_RETURN(Login login,
                     WithKey(document["AccessKeyId"].text(), document["SecretAccessKey"].text(),
                             document[token_key].text()));
    login.life = TimeUntil(document["Expiration"].text());
    return login;
  }

  absl::StatusOr<Login> WithKey(const std::string& key, const std::string& secret,
                                const std::string& token) {
    if (key.empty() || secret.empty())
      return Failure("the credentials from {} lack the key or its secret", credentials_name_);
    Login login{.signature = {ScopeOf(region_), key, Conceal(secret)}};
    if (!token.empty()) login.headers.push_back("X-Amz-Security-Token: " + Conceal(token));
    return login;
  }

  Complaint ReadComplaint(const std::string& body) const override {
    pugi::xml_document document;
    document.load_buffer(body.data(), body.size());
    const pugi::xml_node error = document.first_element_by_path("Response/Errors/Error");
    const std::string_view code = TextAt(error, "Code");
    return {code.empty() ? "" : Concat(code, ": ", TextAt(error, "Message")),
            IsOneOf(code, {"RequestLimitExceeded", "Throttling", "RequestTimeout"}),
            IsOneOf(code, {"AuthFailure", "RequestExpired", "ExpiredToken", "InvalidClientTokenId",
                           "SignatureDoesNotMatch"})};
  }

  const CloudOptions options_;
  const std::string region_;
  const std::string endpoint_;  // Empty for the usual one.
  bool has_listed_ = false;
  std::map<std::string, MachineSize> sizes_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeAws(const CloudOptions& options) {
  ASSIGN_OR_RETURN(const AwsProfile profile, AwsProfile::Read());
  const std::string region =
      FirstOf({Setting("AWS_REGION"), Setting("AWS_DEFAULT_REGION"), profile["region"]});
  if (region.empty())
    return Failure("there is no region: set AWS_REGION, or `region` in the profile");
  if (!RE2::FullMatch(region, "[a-z]+(-[a-z]+)+-\\d+"))
    return Failure("{} is not a region, such as us-east-1", Quoted(region));
  return std::make_unique<Aws>(options, profile, region);
}

}  // namespace muster
