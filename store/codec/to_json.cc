#include "store/codec/to_json.h"

#include <absl/time/time.h>

#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "store/base/memo.h"
#include "store/base/text.h"
#include "store/base/time.h"
#include "store/codec/json_text.h"
#include "store/codec/newer_fields.h"
#include "store/codec/wire.h"

namespace muster {
namespace {

// Every value is followed by a comma, which the closing bracket overwrites.
class TextSink {
 public:
  explicit TextSink(Appender& out) : out_(out) {}

  void Key(const Field& field) { out_.Add(field.json_key); }
  void Key(std::string_view key) {
    AddJsonString(out_, key);
    out_.Add(':');
  }
  void Open(char bracket) { out_.Add(bracket); }
  void Close(char bracket) {
    if (out_.data()[out_.size() - 1] == ',') out_.Truncate(out_.size() - 1);
    out_.Add(bracket);
    out_.Add(',');
  }
  void String(std::string_view text) {
    AddJsonString(out_, text);
    out_.Add(',');
  }
  void Integer(int64_t number) {
    out_.AddDecimal(number);
    out_.Add(',');
  }
  void Bool(bool value) { out_.Add(value ? std::string_view("true,") : "false,"); }
  void Null() { out_.Add("null,"); }
  void MembersOf(std::string_view object) { Raw(object.substr(1, object.size() - 2)); }

  // `add` adds `field`, of which `bytes` is every occurrence.
  template <typename AddMember>
  void Composite(const Field& field, std::string_view bytes, AddMember add) {
    memo_.Add(out_, &field, bytes, add);
  }
  void Raw(std::string_view json) {
    out_.Add(json);
    out_.Add(',');
  }

 private:
  static Memo& ThreadMemo() {
    thread_local Memo memo;
    return memo;
  }

  Appender& out_;
  Memo& memo_ = ThreadMemo();
};

// The values of all open containers wait on one stack, so each container is allocated once.
class TreeSink {
 public:
  TreeSink() { pending_.reserve(32); }

  void Key(const Field& field) { key_ = field.name; }
  void Key(std::string_view key) { key_ = key; }
  void Open(char /*bracket*/) {
    Add({});
    starts_.push_back(pending_.size());
  }
  void Close(char bracket) {
    const auto first = pending_.begin() + static_cast<ptrdiff_t>(starts_.back());
    starts_.pop_back();
    Json& container = (first - 1)->value;
    if (bracket == '}') {
      container = Json::Object({std::move_iterator(first), std::move_iterator(pending_.end())});
    } else {
      Json::Array& items = container.mutable_items();
      items.reserve(pending_.end() - first);
      for (auto item = first; item != pending_.end(); ++item)
        items.push_back(std::move(item->value));
    }
    pending_.erase(first, pending_.end());
  }
  void String(std::string_view text) { Add(text); }
  void Integer(int64_t number) { Add(number); }
  void Bool(bool value) { Add(value); }
  void Null() { Add({}); }
  void Raw(std::string_view json) { Add(ParseJson(json).value_or(Json())); }

  void MembersOf(std::string_view object) {
    std::ranges::move(ParseJson(object).value_or(Json()).TakeMembers(),
                      std::back_inserter(pending_));
  }

  template <typename AddMember>
  void Composite(const Field& /*field*/, std::string_view /*bytes*/, AddMember add) {
    add();
  }

  Json Finish() { return std::move(pending_.front().value); }

 private:
  void Add(Json value) {
    pending_.emplace_back(std::string(std::exchange(key_, {})), std::move(value));
  }

  std::string_view key_;
  Json::Members pending_;
  std::vector<size_t> starts_;
};

// Go writes each unit below the largest, even if it is zero: "1h0m0s".
std::string FormatGoDuration(int64_t nanos) {
  const absl::Duration size = absl::AbsDuration(absl::Nanoseconds(nanos));
  const auto seconds = [](absl::Duration part) {
    return part < absl::Seconds(1) ? fmt::format("{}s", absl::ToDoubleSeconds(part))
                                   : absl::FormatDuration(part);
  };
  if (size < absl::Minutes(1))
    return nanos == 0 ? "0s" : absl::FormatDuration(absl::Nanoseconds(nanos));
  const int64_t minutes = absl::ToInt64Minutes(size);
  return fmt::format("{}{}{}m{}", nanos < 0 ? "-" : "",
                     minutes >= 60 ? fmt::format("{}h", minutes / 60) : "", minutes % 60,
                     seconds(size % absl::Minutes(1)));
}

template <typename Sink>
class Walker {
 public:
  explicit Walker(Sink& sink) : sink_(sink) {}

  void Whole(const Type& type, std::string_view bytes, TypeMeta meta) {
    whole_ = &type;
    Struct(type, bytes, meta);
  }

 private:
  struct Run {
    const char* start;
    const char* end;
  };

  void Struct(const Type& type, std::string_view bytes, TypeMeta meta = {}) {
    sink_.Open('{');
    if (!meta.kind.empty()) {
      sink_.Key("kind");
      sink_.String(meta.kind);
      sink_.Key("apiVersion");
      sink_.String(meta.api_version);
    }
    Members(type, bytes);
    if (type.open_field != 0) {
      if (const std::string_view others = BytesAt(bytes, {type.open_field}); !others.empty())
        sink_.MembersOf(others);
    }
    sink_.Close('}');
  }

  void Members(const Type& type, std::string_view bytes) {
    // The wire has fields in the order of their numbers, and JSON in another.
    std::array<Run, Type::kMaxMembers> runs;  // NOLINT(*-member-init): see `present`.
    uint64_t present = 0;
    std::string_view newer;
    for (const WireField& field : WireFields(bytes)) {
      const int index = type.IndexOf(field.number);
      if (index < 0) [[unlikely]] {
        if (field.number == kNewerFields) newer = field.bytes;
        continue;
      }
      if ((present >> index & 1) == 0) runs[index].start = field.whole.begin();
      runs[index].end = field.whole.end();
      present |= uint64_t{1} << index;
    }
    // An object's own metadata and spec are too seldom another's. A custom resource's fields do not
    // last, so their addresses may come again.
    const bool may_share = &type != whole_ && type.open_field == 0;
    for (uint64_t left = present | type.always_written; left != 0; left &= left - 1) {
      const int index = std::countr_zero(left);
      const Field& field = type.fields[index];
      const std::string_view run =
          (present >> index & 1) != 0 ? std::string_view(runs[index].start, runs[index].end) : "";
      const bool is_composite = may_share && !run.empty() &&
                                (field.type->is_message() || field.shape != Field::Shape::kSingle);
      is_composite ? sink_.Composite(field, run, [&] { Member(field, run); }) : Member(field, run);
    }
    if (!newer.empty()) sink_.MembersOf(newer);
  }

  // `run` is every occurrence of the field.
  void Member(const Field& field, std::string_view run) {
    WireFields occurrence(run);
    if (field.flatten) return Members(*field.type, occurrence->bytes);
    sink_.Key(field);
    if (field.shape == Field::Shape::kSingle && !(field.optional && run.empty())) {
      Value(*field.type, *occurrence);
    } else if (run.empty()) {
      sink_.Null();
    } else if (field.shape == Field::Shape::kList) {
      List(field, occurrence);
    } else {
      Map(field, occurrence);
    }
  }

  void List(const Field& field, WireFields item) {
    sink_.Open('[');
    // The only whole objects in a list are a StatefulSet's claims, which show their kind.
    for (; item->number == field.number; ++item)
      field.type->typed ? Struct(*field.type, item->bytes, {"v1", field.type->name})
                        : Value(*field.type, *item);
    sink_.Close(']');
  }

  void Map(const Field& field, WireFields entry) {
    sink_.Open('{');
    for (; entry->number == field.number; ++entry) {
      sink_.Key(FindField(entry->bytes, 1).bytes);
      Value(*field.type, FindField(entry->bytes, 2));
    }
    sink_.Close('}');
  }

  void Value(const Type& type, const WireField& field) {
    const auto part = [&](uint32_t number) { return FindField(field.bytes, number); };
    switch (type.form) {
      case Form::kString:
        return sink_.String(field.bytes);
      case Form::kStruct:
        return Struct(type, field.bytes);
      case Form::kBool:
        return sink_.Bool(field.integer != 0);
      case Form::kInt32:
      case Form::kInt64:
        return sink_.Integer(static_cast<int64_t>(field.integer));
      case Form::kDouble:
        return Real(field.bytes);
      case Form::kBytes:
        return sink_.String(ToBase64(field.bytes));
      case Form::kQuantity:
        return sink_.String(field.bytes.empty() ? "0" : part(1).bytes);
      case Form::kTime:
      case Form::kMicroTime:
        return Time(type.form, field.bytes);
      case Form::kDuration:
        return sink_.String(FormatGoDuration(static_cast<int64_t>(part(1).integer)));
      case Form::kIntOrString:
        return part(1).integer == 0 ? Value(*type.fields[1].type, part(2))
                                    : sink_.String(part(3).bytes);
      case Form::kRawJson:
        return field.bytes.empty() ? sink_.Null() : sink_.Raw(part(1).bytes);
      case Form::kStringList:
        return List(type.fields[0], WireFields(field.bytes));
      case Form::kSchemaOrBool:
        return part(2).number != 0 ? Value(*type.fields[1].type, part(2))
                                   : sink_.Bool(part(1).integer != 0);
      case Form::kSchemaOrList:
        if (const WireField first = part(2); first.number != 0) {
          return List(type.fields[1], WireFields({first.whole.begin(), field.bytes.end()}));
        }
        return field.bytes.empty() ? sink_.Null() : Value(*type.fields[0].type, part(1));
    }
  }

  void Real(std::string_view bytes) {
    double number = 0;
    bytes.copy(reinterpret_cast<char*>(&number), sizeof(number));
    std::isfinite(number) ? sink_.Raw(ToText(number)) : sink_.Null();
  }

  void Time(Form form, std::string_view bytes) {
    if (bytes.empty()) return sink_.Null();
    constexpr int64_t kYear0 = -62'167'219'200;
    constexpr int64_t kYear10000 = 253'402'300'800;
    const auto seconds = static_cast<int64_t>(FindField(bytes, 1).integer);
    const WallTime time(std::chrono::seconds(std::clamp(seconds, kYear0, kYear10000 - 1)));
    if (form == Form::kTime) return sink_.String(FormatSeconds(time));
    sink_.String(FormatMicros(time + Duration(FindField(bytes, 2).integer / 1000 % 1'000'000)));
  }

  Sink& sink_;
  const Type* whole_ = nullptr;
};

}  // namespace

void AddJson(Appender& out, const Type& type, std::string_view bytes, TypeMeta meta) {
  TextSink sink(out);
  Walker(sink).Whole(type, bytes, meta);
  out.Truncate(out.size() - 1);
}

Json ToTree(const Type& type, std::string_view bytes, TypeMeta meta) {
  TreeSink sink;
  Walker(sink).Whole(type, bytes, meta);
  return sink.Finish();
}

}  // namespace muster
