/* The bounds of an explicit-shape Fortran array, such as a dummy `a(0:n+1, m)`, which has no descriptor.
 *
 * flang computes them again inside each region, and so passes a value for each variable in them. Those have no names,
 * only the position of the array's declaration. Their order follows from the tree of operations that gives the shape:
 * level by level from its root, with the operations of each level taken backwards. So this builds that tree from the
 * source, deals out the values, and evaluates it. A result counts only if everything fits. */
#include "check/view/describe.h"

#include "tools/fortran.h"

#include <ctype.h>
#include <stdlib.h>

enum { NODE_LIMIT = 256, CONSTANT_DEPTH_LIMIT = 8 };
enum { CONSTANT = '0', VARIABLE = 'v', SAME = '=' }; /* besides the arithmetic operators */

typedef struct Node {
    char operation;
    struct Node *left, *right;
    int64_t value;
    const char *name;
} Node;

typedef struct {
    const Source *source;
    const Unit *unit;
    unsigned constantDepth;
    bool hasFailed;
    size_t count;
    Node nodes[NODE_LIMIT];
} Tree;

static Node *addNode(Tree *tree, Node node)
{
    tree->hasFailed |= tree->count == NODE_LIMIT;
    if (!tree->hasFailed)
        tree->nodes[tree->count++] = node;
    return &tree->nodes[excessOver(tree->count, 1)];
}

static Node *addConstant(Tree *tree, int64_t value)
{
    return addNode(tree, (Node){.operation = CONSTANT, .value = value});
}

static Node *addOperation(Tree *tree, char operation, Node *left, Node *right)
{
    return addNode(tree, (Node){.operation = operation, .left = left, .right = right});
}

static Node *parse(Tree *tree, const Token *begin, const Token *end);

static Node *parseName(Tree *tree, const Token *begin, const Token *end)
{
    Declaration declaration = findDeclaration(tree->source, tree->unit, begin->text);
    if (declaration.isConstant && isToken(declaration.name + 1, "=") && tree->constantDepth++ < CONSTANT_DEPTH_LIMIT) {
        const Token *value = declaration.name + 2;
        Node *constant = parse(tree, value, findToken(value, endOfStatement(value), ","));
        tree->constantDepth--;
        return constant;
    }
    bool isElement = declaration.dimensions && end - begin == 4 && isdigit((unsigned char)*begin[2].text); /* lo(1) */
    for (const Token *token = begin; token < end && !isElement; token++)
        tree->hasFailed |= !isIdentifier(token) && !isToken(token, "%");
    return addNode(tree, (Node){.operation = VARIABLE, .name = spellTokens(begin, end)});
}

/* Gives `end` if there is none. */
static const Token *findLastOperator(const Token *begin, const Token *end, const char *operators)
{
    const Token *found = end;
    for (const Token *token = begin; token < end; token = skipToken(token))
        found = isOneOf(token, operators) ? token : found;
    return found;
}

static Node *parse(Tree *tree, const Token *begin, const Token *end)
{
    tree->hasFailed |= begin >= end;
    if (tree->hasFailed)
        return tree->nodes;
    const Token *sign = findLastOperator(begin, end, " + - ");
    sign = sign < end ? sign : findLastOperator(begin, end, " * / ");
    if (sign < end) {
        Node *left = sign == begin && isToken(sign, "-") ? addConstant(tree, 0) : parse(tree, begin, sign);
        return addOperation(tree, *sign->text, left, parse(tree, sign + 1, end));
    }
    if (isToken(begin, "(") && begin->partner == end - 1)
        return addOperation(tree, SAME, parse(tree, begin + 1, end - 1), NULL);
    if (!isdigit((unsigned char)*begin->text))
        return parseName(tree, begin, end);
    tree->hasFailed |= begin + 1 != end;
    return addConstant(tree, strtoll(begin->text, NULL, 10));
}

/* A bound is widened, if it is shorter than an index, and then converted to one. */
static Node *parseBound(Tree *tree, const Token *begin, const Token *end, bool isWide)
{
    Node *bound = addOperation(tree, SAME, parse(tree, begin, end), NULL);
    return isWide ? bound : addOperation(tree, SAME, bound, NULL);
}

static int64_t evaluate(const Node *node)
{
    if (!node->left)
        return node->value;
    uint64_t left = (uint64_t)evaluate(node->left), right = node->right ? (uint64_t)evaluate(node->right) : 0;
    switch (node->operation) {
    case '+':
        return (int64_t)(left + right);
    case '-':
        return (int64_t)(left - right);
    case '*':
        return (int64_t)(left * right);
    case '/':
        return (int64_t)right > 0 ? (int64_t)left / (int64_t)right : 0;
    default:
        return (int64_t)left;
    }
}

static bool isConstantOne(const Node *node)
{
    return node->operation == SAME ? isConstantOne(node->left) : node->operation == CONSTANT && node->value == 1;
}

/* Fills `roots` with each dimension's lower bound and extent. Returns the rank. */
static size_t parseShape(Tree *tree, const Token *bracket, bool isWide, Node **roots)
{
    size_t rank = 0;
    bool hasLowerBounds = false;
    for (const Token *begin = bracket + 1, *end; begin < bracket->partner; begin = end + 1, rank++) {
        if (rank == DIMENSION_LIMIT)
            return 0;
        end = findToken(begin, bracket->partner, ",");
        const Token *colon = findToken(begin, end, ":"), *upper = colon < end ? colon + 1 : begin;
        roots[2 * rank] = colon < end ? parseBound(tree, begin, colon, isWide) : addConstant(tree, 1);
        roots[2 * rank + 1] = isToken(upper, "*") ? NULL : parseBound(tree, upper, end, isWide);
        hasLowerBounds |= !isConstantOne(roots[2 * rank]);
    }
    for (Node **extent = roots + 1; extent < roots + 2 * rank; extent += 2) {
        if (*extent && hasLowerBounds)
            *extent = addOperation(tree, '+', addOperation(tree, '-', *extent, extent[-1]), addConstant(tree, 1));
        /* The last operation turns a negative extent into zero. An assumed size has none. */
        *extent = *extent ? addOperation(tree, SAME, *extent, NULL) : addConstant(tree, 0);
    }
    return tree->hasFailed ? 0 : rank;
}

/* Returns whether there is a value for each variable and no more, and the same one wherever a name recurs. */
static bool dealValues(Node **roots, size_t rootCount, const RegionValues *values)
{
    Node *queue[2 * NODE_LIMIT], *dealt[REGION_VALUE_LIMIT];
    size_t count = 0, dealtCount = 0;
    for (; count < rootCount; count++)
        queue[count] = roots[count];
    for (size_t begin = 0, end = count; begin < end; begin = end, end = count) {
        for (size_t at = begin; at < end; at++) {
            if (queue[at]->operation != VARIABLE)
                continue;
            if (dealtCount == values->count)
                return false;
            int64_t value = values->at[dealtCount].value;
            for (size_t earlier = 0; earlier < dealtCount; earlier++)
                if (strcmp(dealt[earlier]->name, queue[at]->name) == 0 && dealt[earlier]->value != value)
                    return false;
            queue[at]->value = value;
            dealt[dealtCount++] = queue[at];
        }
        for (size_t at = end; at-- > begin;) {
            if (queue[at]->left)
                queue[count++] = queue[at]->left;
            if (queue[at]->right)
                queue[count++] = queue[at]->right;
        }
    }
    return dealtCount == values->count;
}

/* None if their kinds differ, as that adds conversions to the tree. */
static RegionValues valuesFor(const Token *name, const RegionValues *all)
{
    RegionValues own = {0};
    for (const RegionValue *each = all->at; each < all->at + minSize(all->count, REGION_VALUE_LIMIT); each++) {
        if (each->line != name->line || each->column != name->column)
            continue;
        if (own.count && each->size != own.at[0].size)
            return (RegionValues){0};
        own.at[own.count++] = *each;
    }
    return own;
}

ArrayBounds findDeclaredBounds(const Subject *subject)
{
    const CheckFinding *finding = subject->finding;
    if (!finding->regionValues.count || !subject->name.variable || !subject->shape.elementSize)
        return (ArrayBounds){0};
    Directive directive = directiveOf(&finding->latestRegion);
    Place region = findDirective(&directive);
    Tree tree = {.source = readSource(region.file)};
    tree.unit =
        tree.source && tree.source->isFortran ? unitAround(tree.source, tokenFrom(tree.source, region.line, 0)) : NULL;
    Declaration array = tree.unit ? findDeclaration(tree.source, tree.unit, subject->name.variable) : (Declaration){0};
    if (!array.dimensions || array.hasDescriptor)
        return (ArrayBounds){0};

    RegionValues values = valuesFor(array.name, &finding->regionValues);
    Node *roots[2 * DIMENSION_LIMIT];
    ArrayBounds bounds = {.elementSize = subject->shape.elementSize};
    bounds.rank = parseShape(&tree, array.dimensions, values.at[0].size == sizeof(int64_t), roots);
    if (!bounds.rank || !dealValues(roots, 2 * bounds.rank, &values))
        return (ArrayBounds){0};
    uint64_t size = bounds.elementSize;
    for (size_t at = 0; at < bounds.rank; at++) {
        bounds.dimensions[at] = (ArrayDimension){evaluate(roots[2 * at]), evaluate(roots[2 * at + 1])};
        size *= (uint64_t)bounds.dimensions[at].extent;
    }
    /* The region may be in a procedure that has been given the mapped array, and has its own bounds for it. */
    bool isAsMapped = array.name->line == subject->name.line;
    bool isInRegion = finding->construct.call.address == finding->latestRegion.call.address;
    bool isSection = strcmp(subject->name.item, subject->name.variable) != 0;
    bool fits = size == finding->size ? isAsMapped || isInRegion : isAsMapped && isSection;
    return fits ? bounds : (ArrayBounds){0};
}
