/* Saving the results of `ferry check`, and showing saved ones. */
#ifndef FERRY_CLI_FINDINGS_H
#define FERRY_CLI_FINDINGS_H

#include "cli/files.h"

/* Writes the files that were asked for. Says why if it fails. */
bool saveFindings(const Outputs *outputs, const json_t *results);

bool holdsFindings(const json_t *saved);
/* `ferry show`, once its first file has turned out to hold findings. It takes that file, and returns the exit status.
 */
int showFindings(json_t *first, const Outputs *asked);

#endif
