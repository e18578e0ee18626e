/* An expression at many points. Each instruction is run over a block of points, so that finding out what it is costs
 * little, and whatever is the same for the whole block is worked out once. */
#include "cpu/cpu.h"

enum { BLOCK = 64 };

struct values {
    bool is_uniform; /* then only the first is set */
    struct complex128 at[BLOCK];
};

static void load_variable(struct values *values, enum variable variable, double points[][3], int count)
{
    values->is_uniform = false;
    for (int i = 0; i < count; i++)
        values->at[i] = complex_of(variable == VARIABLE_R ? distance_from_origin(points[i]) : points[i][variable], 0);
}

static void spread(struct values *values, int count)
{
    for (int i = 1; values->is_uniform && i < count; i++)
        values->at[i] = values->at[0];
    values->is_uniform = false;
}

/* Called with a constant operation, this becomes a loop with no branch in it. */
static inline __attribute__((always_inline)) void apply_to_reals(enum operation operation, struct values *operands,
                                                                 int count)
{
    const struct values *last = &operands[operand_count(operation) - 1];
    for (int i = 0; i < count; i++)
        operands->at[i].re = apply_real(operation, operands->at[i].re, last->at[i].re);
}

static void apply_to_block(const struct instruction *instruction, struct values *operands, int count)
{
    int operand_total = operand_count(instruction->operation);
    bool is_uniform = true;
    for (int k = 0; k < operand_total; k++)
        is_uniform &= operands[k].is_uniform;
    for (int k = 0; k < operand_total && !is_uniform; k++)
        spread(&operands[k], count);
    count = is_uniform ? 1 : count;

    switch (instruction->is_complex ? OP_NUMBER : instruction->operation) {
    case OP_ADD:
        apply_to_reals(OP_ADD, operands, count);
        break;
    case OP_SUBTRACT:
        apply_to_reals(OP_SUBTRACT, operands, count);
        break;
    case OP_MULTIPLY:
        apply_to_reals(OP_MULTIPLY, operands, count);
        break;
    case OP_DIVIDE:
        apply_to_reals(OP_DIVIDE, operands, count);
        break;
    case OP_SQUARE:
        apply_to_reals(OP_SQUARE, operands, count);
        break;
    default:
        for (int i = 0; i < count; i++) {
            struct complex128 own[3] = {0};
            for (int k = 0; k < operand_total; k++)
                own[k] = operands[k].at[i];
            operands->at[i] = apply_instruction(instruction, own);
        }
    }
}

static void evaluate_block(const struct expression *expression, double points[][3], double time, int count,
                           struct values *stack)
{
    int depth = 0;
    for (int i = 0; i < expression->length; i++, depth++) {
        const struct instruction *instruction = &expression->code[i];
        depth -= operand_count(instruction->operation);
        struct values *top = &stack[depth];
        if (instruction->operation > OP_VARIABLE) {
            apply_to_block(instruction, top, count);
        } else if (instruction->operation == OP_VARIABLE && instruction->variable != VARIABLE_TIME) {
            load_variable(top, instruction->variable, points, count);
        } else {
            top->is_uniform = true;
            top->at[0] = instruction->operation == OP_NUMBER ? instruction->number : complex_of(time, 0);
        }
    }
    spread(stack, count);
}

/* Only a coordinate that changes is worked out again. */
static void list_points(const struct grid *grid, int64_t first, int count, double points[][3])
{
    int64_t j[3];
    unravel(grid->points, first, j);
    grid_point(grid, first, points[0]);
    for (int i = 1; i < count; i++) {
        bool carries = true;
        for (int axis = 2; axis >= 0; axis--) {
            bool moves = carries && grid->points[axis] > 1;
            j[axis] = moves && j[axis] + 1 < grid->points[axis] ? j[axis] + 1 : j[axis] * !moves;
            carries = carries && j[axis] == 0;
            points[i][axis] = moves ? grid_coordinate(grid, axis, j[axis]) : points[i - 1][axis];
        }
    }
}

/* The points lie within one expression's grid. */
static int64_t evaluate_run(const struct evaluation *evaluation, int64_t first, int count)
{
    int64_t which = first / evaluation->grid.size;
    double points[BLOCK][3];
    struct values stack[EXPRESSION_DEEPEST_STACK];
    stack->is_uniform = true;
    stack->at[0] = complex_of(0, 0);
    list_points(&evaluation->grid, first - which * evaluation->grid.size, count, points);
    evaluate_block(&evaluation->expressions[which], points, evaluation->time, count, stack);

    int64_t fault = INT64_MAX;
    for (int i = count - 1; i >= 0; i--)
        if (!store_set_finite(evaluation->store, first + i, complex_scale(stack->at[i], evaluation->factors[which])))
            fault = first + i;
    return fault;
}

int64_t cpu_evaluate(const struct evaluation *evaluation, int64_t first, int64_t end)
{
    int64_t size = evaluation->grid.size;
    int64_t fault = end;
#pragma omp parallel for num_threads(cpu_threads_for((end - first) * evaluation->expressions->length / 4)) \
    reduction(min                                                                                          \
              : fault)
    for (int64_t block = first; block < end; block += BLOCK) {
        for (int64_t from = block, to = 0; from < LESSER(block + BLOCK, end); from = to) {
            to = LESSER(LESSER(block + BLOCK, end), (from / size + 1) * size);
            int64_t own = evaluate_run(evaluation, from, (int)(to - from));
            fault = LESSER(fault, own);
        }
    }
    return fault;
}
