/* Precedence climbing, which emits the tree in postfix order as it goes. */
#include "sim/expression/parse.h"

#include "base/suggestion.h"
#include "sim/limits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum precedence { OR = 1, AND, EQUALITY, COMPARISON, SUM, PRODUCT, PREFIX, POWER };

static const char *const variable_names[VARIABLES] = {"x", "y", "z", "r", "t", "T"};

static const struct {
    unsigned variables;
    const char *advice;
} scopes[] = {
    [EXPRESSION_OF_CONSTANTS] = {0},
    [EXPRESSION_OF_TIME] = {USES_TIME, "t and constants"},
    [EXPRESSION_OF_POSITION] = {USES_POSITION, "x, y, z, r and constants"},
    [EXPRESSION_OF_POSITION_AND_TIME] = {USES_POSITION | USES_TIME, "x, y, z, r, t and constants"},
    [EXPRESSION_OF_POSITION_AND_TEMPERATURE] = {USES_POSITION | USES_TEMPERATURE, "x, y, z, r, T and constants"},
};

struct symbol {
    const char *text;
    enum operation operation;
    bool takes_complex;
    enum precedence precedence;
};

/* An operator comes before any that it begins with. */
static const struct symbol infixes[] = {
    {"||", OP_OR, false, OR},
    {"&&", OP_AND, false, AND},
    {"==", OP_EQUAL, false, EQUALITY},
    {"!=", OP_NOT_EQUAL, false, EQUALITY},
    {"<=", OP_LESS_EQUAL, false, COMPARISON},
    {">=", OP_GREATER_EQUAL, false, COMPARISON},
    {"<", OP_LESS, false, COMPARISON},
    {">", OP_GREATER, false, COMPARISON},
    {"+", OP_ADD, true, SUM},
    {"-", OP_SUBTRACT, true, SUM},
    {"**", OP_POWER, true, POWER},
    {"^", OP_POWER, true, POWER},
    {"*", OP_MULTIPLY, true, PRODUCT},
    {"/", OP_DIVIDE, true, PRODUCT},
};

static const struct symbol prefixes[] = {{"-", OP_NEGATE, true}, {"!", OP_NOT, false}};
static const struct symbol choice = {"?", OP_CHOOSE, true};
static const struct symbol square = {"^", OP_SQUARE, true};

static const struct symbol functions[] = {
    {"sin", OP_SIN, true},    {"cos", OP_COS, true},     {"tan", OP_TAN, true},      {"asin", OP_ASIN, true},
    {"acos", OP_ACOS, true},  {"atan", OP_ATAN, true},   {"atan2", OP_ATAN2, false}, {"sinh", OP_SINH, true},
    {"cosh", OP_COSH, true},  {"tanh", OP_TANH, true},   {"sech", OP_SECH, true},    {"exp", OP_EXP, true},
    {"log", OP_LOG, true},    {"log10", OP_LOG10, true}, {"sqrt", OP_SQRT, true},    {"abs", OP_ABS, true},
    {"min", OP_MIN, false},   {"max", OP_MAX, false},    {"floor", OP_FLOOR, false}, {"erf", OP_ERF, false},
    {"erfc", OP_ERFC, false},
};

struct parser {
    const char *text, *at;
    const struct constants *constants;
    enum expression_scope scope;
    struct arena *arena;
    struct error *error;
    int nesting;
    struct instruction *code;
    int length, capacity;
    unsigned variables;
    int depth;                                 /* of the stack, were the code so far run */
    bool is_complex[EXPRESSION_DEEPEST_STACK]; /* for each value on it */
};

#define fail_parse(parser, at, ...) (set_error(parser, at, arena_printf((parser)->arena, __VA_ARGS__)), false)

static void set_error(const struct parser *parser, const char *at, const char *problem)
{
    error_set(parser->error, ERROR_INVALID, NULL, "In \"%.80s%s\", at position %d: %s", parser->text,
              strlen(parser->text) > 80 ? "..." : "", (int)(at - parser->text) + 1, problem);
}

static bool sees(struct parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return strncmp(parser->at, token, strlen(token)) == 0;
}

static bool takes(struct parser *parser, const char *token)
{
    if (!sees(parser, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static bool fail_expected(const struct parser *parser, const char *wanted)
{
    if (*parser->at == '\0')
        return fail_parse(parser, parser->at, "the text ends where %s is needed.", wanted);
    return fail_parse(parser, parser->at, "found \"%.12s\" where %s is needed.", parser->at, wanted);
}

/* After a whole value, another one most likely means a product. */
static bool fail_after_value(const struct parser *parser, const char *wanted)
{
    if (isalnum((unsigned char)*parser->at) || *parser->at == '(')
        return fail_parse(parser, parser->at, "an operator is missing before \"%.12s\". Write a product with *.",
                          parser->at);
    return fail_expected(parser, wanted);
}

static bool expect(struct parser *parser, const char *token)
{
    return takes(parser, token) || fail_after_value(parser, arena_printf(parser->arena, "\"%s\"", token));
}

static bool push(struct parser *parser, struct instruction instruction, bool is_complex)
{
    if (parser->length == parser->capacity)
        return fail_parse(parser, parser->at, "it has more than %d numbers, names and operations.",
                          EXPRESSION_LONGEST_PROGRAM);
    if (parser->depth == EXPRESSION_DEEPEST_STACK)
        return fail_parse(parser, parser->at, "it is nested too deeply. Name some of its parts as constants.");
    parser->code[parser->length++] = instruction;
    parser->is_complex[parser->depth++] = is_complex;
    return true;
}

static bool push_number(struct parser *parser, struct complex128 number, bool is_complex)
{
    return push(parser, (struct instruction){.operation = OP_NUMBER, .number = number}, is_complex);
}

static bool emit(struct parser *parser, const struct symbol *symbol, const char *at)
{
    struct instruction instruction = {.operation = symbol->operation};
    int count = operand_count(symbol->operation);
    parser->depth -= count;
    struct complex128 operands[3] = {0};
    bool all_numbers = true;
    for (int i = 0; i < count; i++) {
        const struct instruction *operand = &parser->code[parser->length - count + i];
        all_numbers &= operand->operation == OP_NUMBER;
        operands[i] = operand->number;
        instruction.is_complex |= parser->is_complex[parser->depth + i];
    }
    bool complex_condition = symbol == &choice && parser->is_complex[parser->depth];
    if (complex_condition || (instruction.is_complex && !symbol->takes_complex))
        return fail_parse(parser, at, "\"%s\" needs a real value, and is given a complex one.", symbol->text);

    bool is_complex = instruction.is_complex && symbol->operation != OP_ABS;
    if (!all_numbers)
        return push(parser, instruction, is_complex);
    parser->length -= count;
    return push_number(parser, apply_instruction(&instruction, operands), is_complex);
}

/* Most powers are squares, which pow() would make slow. */
static bool emit_infix(struct parser *parser, const struct symbol *infix, const char *at)
{
    const struct instruction *last = &parser->code[parser->length - 1];
    if (infix->operation != OP_POWER || last->operation != OP_NUMBER || last->number.re != 2 || last->number.im != 0)
        return emit(parser, infix, at);
    parser->length--;
    parser->depth--;
    return emit(parser, &square, at);
}

static bool parse_choice(struct parser *parser);

static bool parse_call(struct parser *parser, const struct symbol *function, const char *at)
{
    int wanted = operand_count(function->operation);
    int given = 0;
    if (!takes(parser, "("))
        return fail_parse(parser, at, "%s is a function. Put its argument in brackets.", function->text);
    do {
        if (!parse_choice(parser))
            return false;
    } while (++given < wanted && takes(parser, ","));
    if (sees(parser, ",") || (given < wanted && sees(parser, ")")))
        return fail_parse(parser, at, "%s takes %s.", function->text, wanted == 1 ? "one argument" : "two arguments");
    return expect(parser, ")") && emit(parser, function, at);
}

static bool parse_variable(struct parser *parser, enum variable variable, const char *at)
{
    if (parser->scope == EXPRESSION_OF_CONSTANTS)
        return fail_parse(parser, at, "this is one number, so it cannot depend on %s. Use constants only.",
                          variable_names[variable]);
    if (!(scopes[parser->scope].variables & 1U << variable))
        return fail_parse(parser, at, "this cannot depend on %s. Use %s.", variable_names[variable],
                          scopes[parser->scope].advice);
    parser->variables |= 1U << variable;
    return push(parser, (struct instruction){.operation = OP_VARIABLE, .variable = variable}, false);
}

static bool fail_unknown_name(struct parser *parser, const char *name, const char *at)
{
    struct suggestion suggestion = suggestion_start(parser->arena, name);
    if (sees(parser, "(")) {
        for (size_t i = 0; i < COUNT_OF(functions); i++)
            suggestion_offer(&suggestion, functions[i].text);
        return fail_parse(parser, at, "\"%.64s\" is not a function. %s", name,
                          suggestion_text(parser->arena, &suggestion, "functions"));
    }
    suggestion_offer(&suggestion, "pi");
    for (int variable = 0; variable < VARIABLES; variable++)
        if (scopes[parser->scope].variables & 1U << variable)
            suggestion_offer(&suggestion, variable_names[variable]);
    for (size_t i = 0; i < parser->constants->count; i++)
        suggestion_offer(&suggestion, parser->constants->names[i]);
    return fail_parse(parser, at, "\"%.64s\" is not defined. Add it to \"constants\", before any that use it. %s", name,
                      suggestion_text(parser->arena, &suggestion, "names known here"));
}

static bool is_named(const char *name, const char *at, size_t length)
{
    return strncmp(name, at, length) == 0 && name[length] == '\0';
}

static bool parse_name(struct parser *parser)
{
    const char *at = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
        parser->at++;
    size_t length = (size_t)(parser->at - at);

    /* Constants come before functions, so that a new function breaks no job. */
    for (size_t i = 0; i < parser->constants->count; i++)
        if (is_named(parser->constants->names[i], at, length))
            return push_number(parser, complex_of(parser->constants->values[i], 0), false);
    if (is_named("pi", at, length))
        return push_number(parser, complex_of(M_PI, 0), false);
    if (is_named("i", at, length))
        return push_number(parser, complex_of(0, 1), true);
    for (enum variable variable = 0; variable < VARIABLES; variable++)
        if (is_named(variable_names[variable], at, length))
            return parse_variable(parser, variable, at);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_named(functions[i].text, at, length))
            return parse_call(parser, &functions[i], at);
    return fail_unknown_name(parser, arena_printf(parser->arena, "%.*s", (int)length, at), at);
}

static bool parse_number(struct parser *parser)
{
    const char *at = parser->at;
    char *end = NULL;
    double number = strtod(at, &end);
    if (end == at || memchr(at, 'x', (size_t)(end - at)) || memchr(at, 'X', (size_t)(end - at)))
        return fail_expected(parser, "a decimal number");
    if (!isfinite(number))
        return fail_parse(parser, at, "the number is too large.");
    parser->at = end;
    return push_number(parser, complex_of(number, 0), false);
}

static bool parse_infixes(struct parser *parser, enum precedence weakest);

static bool parse_operand(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (takes(parser, prefixes[i].text)) {
            const char *at = parser->at - 1;
            return parse_infixes(parser, PREFIX) && emit(parser, &prefixes[i], at);
        }
    }
    if (takes(parser, "+"))
        return parse_infixes(parser, PREFIX);
    if (takes(parser, "("))
        return parse_choice(parser) && expect(parser, ")");
    if (isalpha((unsigned char)*parser->at))
        return parse_name(parser);
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return parse_number(parser);
    return fail_expected(parser, "a number, a name or \"(\"");
}

static const struct symbol *next_infix(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (sees(parser, infixes[i].text))
            return &infixes[i];
    return NULL;
}

static bool parse_infixes(struct parser *parser, enum precedence weakest)
{
    if (++parser->nesting > EXPRESSION_DEEPEST_NESTING)
        return fail_parse(parser, parser->at, "it is nested more than %d deep.", EXPRESSION_DEEPEST_NESTING);
    if (!parse_operand(parser))
        return false;
    const struct symbol *previous = NULL;
    for (const struct symbol *infix; (infix = next_infix(parser)) && infix->precedence >= weakest; previous = infix) {
        const char *at = parser->at;
        if (previous && previous->precedence == infix->precedence &&
            (infix->precedence == COMPARISON || infix->precedence == EQUALITY))
            return fail_parse(parser, at, "comparisons do not chain. Write a < x && x < b.");
        parser->at += strlen(infix->text);
        /* Only a power groups from the right. */
        if (!parse_infixes(parser, infix->precedence + (infix->precedence != POWER)) || !emit_infix(parser, infix, at))
            return false;
    }
    parser->nesting--;
    return true;
}

/* The stack's limit bounds this recursion: each level leaves a value on it. */
static bool parse_choice(struct parser *parser)
{
    if (!parse_infixes(parser, OR))
        return false;
    if (!takes(parser, "?"))
        return true;
    const char *at = parser->at - 1;
    return parse_choice(parser) && expect(parser, ":") && parse_choice(parser) && emit(parser, &choice, at);
}

bool expression_parse(struct expression *expression, struct arena *arena, const char *text,
                      const struct constants *constants, enum expression_scope scope, struct error *error)
{
    struct parser parser = {
        .text = text, .at = text, .constants = constants, .scope = scope, .arena = arena, .error = error};
    parser.capacity = (int)LESSER(strlen(text) + 1, EXPRESSION_LONGEST_PROGRAM);
    parser.code = arena_alloc(arena, (size_t)parser.capacity * sizeof *parser.code);
    if (!parse_choice(&parser))
        return false;
    if (*parser.at != '\0')
        return fail_after_value(&parser, "an operator or the end");
    *expression = (struct expression){parser.code, parser.length, parser.variables, parser.is_complex[0]};
    return true;
}

struct expression expression_of_number(struct arena *arena, double number)
{
    struct instruction *code = arena_alloc(arena, sizeof *code);
    *code = (struct instruction){.operation = OP_NUMBER, .number = {number, 0}};
    return (struct expression){.code = code, .length = 1};
}

bool expression_reserves(const char *name)
{
    for (int variable = 0; variable < VARIABLES; variable++)
        if (strcmp(name, variable_names[variable]) == 0)
            return true;
    return strcmp(name, "i") == 0 || strcmp(name, "pi") == 0;
}
