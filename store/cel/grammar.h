// CEL's grammar. One token decides each choice, so no input makes it backtrack far.
#pragma once

#include <tao/pegtl.hpp>

namespace muster::cel::grammar {

using namespace tao::pegtl;  // NOLINT(google-build-using-namespace)

struct Blanks : star<sor<space, seq<two<'/'>, until<eolf>>>> {};
template <typename Rule>
struct Token : seq<Rule, Blanks> {};
template <char... Letters>
struct Sign : Token<string<Letters...>> {};

struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>> {};
struct Number : sor<seq<one<'0'>, one<'x', 'X'>, plus<xdigit>, opt<one<'u', 'U'>>>,
                    seq<star<digit>, one<'.'>, plus<digit>, opt<Exponent>>,
                    seq<plus<digit>, opt<sor<Exponent, one<'u', 'U'>>>>> {};

template <char Mark, typename Escape>
struct Quotes : sor<seq<three<Mark>, must<until<three<Mark>, sor<Escape, any>>>>,
                    seq<one<Mark>, must<until<one<Mark>, sor<Escape, not_one<'\n', '\r'>>>>>> {};
template <typename Escape>
struct AnyQuotes : sor<Quotes<'"', Escape>, Quotes<'\'', Escape>> {};
struct Text : seq<opt<one<'b', 'B'>>,
                  sor<seq<one<'r', 'R'>, AnyQuotes<failure>>, AnyQuotes<seq<one<'\\'>, any>>>> {};

struct Expression;
struct Name : identifier {};
struct Maybe : one<'?'> {};
template <typename Item>
struct Items : seq<opt<list<Item, Sign<','>>>, opt<Sign<','>>> {};

struct Arguments : seq<Sign<'('>, opt<list_must<Expression, Sign<','>>>, must<Sign<')'>>> {};
struct Reference : seq<opt<Sign<'.'>>, Token<Name>, opt<Arguments>> {};
struct Item : sor<if_must<Token<Maybe>, Expression>, Expression> {};
struct ListLiteral : seq<Sign<'['>, Items<Item>, must<Sign<']'>>> {};
struct Entry : if_must<Item, Sign<':'>, Expression> {};
struct MapLiteral : seq<Sign<'{'>, Items<Entry>, must<Sign<'}'>>> {};
struct Primary : sor<Token<Text>, Token<Number>, Reference,
                     if_must<Sign<'('>, Expression, Sign<')'>>, ListLiteral, MapLiteral> {};

struct Select
    : seq<Sign<'.'>,
          sor<if_must<Token<Maybe>, Token<Name>>, seq<must<Token<Name>>, opt<Arguments>>>> {};
struct Index : if_must<Sign<'['>, Item, Sign<']'>> {};
struct Member : seq<Primary, star<sor<Select, Index>>> {};

template <typename Rule>
struct Operator : Rule {};
template <typename Rule, typename Operand>
struct Chain : seq<Operand, star_must<Token<Operator<Rule>>, Operand>> {};

struct Unary : sor<seq<plus<Token<Operator<one<'!', '-'>>>>, must<Member>>, Member> {};
struct Product : Chain<one<'*', '/', '%'>, Unary> {};
struct Sum : Chain<one<'+', '-'>, Product> {};
struct Relation
    : Chain<sor<seq<one<'<', '>'>, opt<one<'='>>>, seq<one<'=', '!'>, one<'='>>, keyword<'i', 'n'>>,
            Sum> {};
struct Conjunction : Chain<two<'&'>, Relation> {};
struct Disjunction : Chain<two<'|'>, Conjunction> {};
struct Expression : seq<Disjunction, opt_must<Sign<'?'>, Disjunction, Sign<':'>, Expression>> {};

struct Whole : must<Blanks, Expression, eof> {};

}  // namespace muster::cel::grammar
