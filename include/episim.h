/* libepisim runs episim's models, and reads their results. It gives the same bits as the command.
 * In the manual, how-to/library.md has examples, and reference/library.md has the full rules.
 *
 * A function that returns int gives EPISIM_OK or the kind of failure, which episim_error explains.
 * Text is UTF-8, and is copied. Numbers in text have a decimal point, whatever the locale.
 * A relative path counts from the working directory at the time when the file is read or written.
 *
 * Any thread may call any function. A handle must not be changed or freed while another call is
 * using it. Runs and simulations on different threads go on at the same time.
 *
 * OpenCL's drivers do not survive fork(). Once a process has used a device, a call that needs one
 * fails in a forked child with EPISIM_FAILED. The child can still read results and free handles.
 */
#ifndef EPISIM_H
#define EPISIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The command's exit codes. Later versions may add to them. */
enum {
    EPISIM_OK = 0,
    EPISIM_BAD_INPUT = 2, /* in an argument, an option, a model or a file */
    EPISIM_FAILED = 3,    /* a device, the run or a write failed, or memory ran out */
    EPISIM_CANCELLED = 130
};

typedef struct EpisimModel EpisimModel;           /* a model, with the options to run it with */
typedef struct EpisimResult EpisimResult;         /* the result of a run, or a stored one */
typedef struct EpisimSimulation EpisimSimulation; /* replicas that you advance yourself */
typedef struct EpisimOptions EpisimOptions;       /* the options and the data of one command */
typedef struct EpisimTable EpisimTable;           /* a part of a result, as typed columns */

/* A dimension of an array. What lies along it is `labels`, or else `numbers`, or else the whole
 * numbers from `first` on. */
typedef struct {
    const char *name;
    size_t size;
    const char *const *labels; /* or NULL */
    const double *numbers;     /* or NULL */
    double first;
    const char *units; /* or NULL */
    double day_zero;   /* if the numbers are dates, the days from 1970-01-01 to their 0; else NaN */
} EpisimAxis;

/* That of the library in use, as "major.minor.patch". */
const char *episim_version(void);

/* Where and why this thread's latest call failed, and what to do, or "" if none has. The text may
 * have several lines, is for people to read, and lasts until the thread's next failure. */
const char *episim_error(void);

/* The same failure in parts, which last as long as that text. A part that it lacks is "" or 0. */
typedef struct {
    const char *file;    /* or the option whose value is at fault, such as "--set" */
    size_t line, column; /* counted from 1 */
    const char *message, *hint;
} EpisimError;

void episim_error_parts(EpisimError *parts);

/* Reads and checks a model file. A run reads the files that it names again if they have changed. A
 * failure sets *model to NULL. */
int episim_model_load(const char *path, EpisimModel **model);

/* Likewise, as if the file at `path`, which need not exist, held `text`. */
int episim_model_parse(const char *text, const char *path, EpisimModel **model);

/* Changes a parameter, an initial count, "time.end" or "time.step". It is short for the option
 * "set". Whether the value suits the model is checked by the run. */
int episim_model_set(EpisimModel *model, const char *name, double value);

/* Sets an option of `episim run`, named without its dashes: ("replicas", "1e6"), ("device", "gpu"),
 * ("set", "I=[10, 0]"), ("output", "sir.h5"), ("resume", ""). A NULL value restores the default,
 * which for "set" and "sweep" undoes all of them. A failure leaves the options as they were. */
int episim_model_option(EpisimModel *model, const char *name, const char *value);

void episim_model_free(EpisimModel *model); /* takes NULL too */

/* Hears the share done, from 0 to 1, several times a second. `note` is a remark or NULL, and lasts
 * only for the call. A remark is a warning if it has ": warning: " in it. The function is called in
 * the thread of episim_run, and must return: 0 to go on, anything else to cancel. */
typedef int (*EpisimProgress)(void *context, double done, const char *note);

/* Runs the model. The result stays in memory, unless the option "output" names a file. `progress`
 * and `result` may be NULL. A failure sets *result to NULL. The model keeps its device and its
 * compiled kernels for the next run, which is quick if only the seed and numbers given to "set"
 * change. */
int episim_run(const EpisimModel *model, EpisimProgress progress, void *context,
               EpisimResult **result);

/* Opens a stored result. A failure sets *result to NULL. */
int episim_result_open(const char *path, EpisimResult **result);

/* Writes a result as the file that the option "output" would have given. It replaces an earlier
 * result at `path`, but no other kind of file. */
int episim_result_save(const EpisimResult *result, const char *path);

/* The functions below fill only the outputs that are not NULL. Text lasts as long as the result. */

/* A fact about the run, such as "seed", "events" or "device", as text. If there is none of that
 * name, the call succeeds and sets *value to NULL. */
int episim_result_attribute(const EpisimResult *result, const char *name, const char **value);

/* Likewise, of a variable: "long_name", "additive", "period". */
int episim_result_variable_attribute(const EpisimResult *result, const char *variable,
                                     const char *name, const char **value);

/* The name of each variable in turn, such as "mean/I", and NULL after the last. */
const char *episim_result_list(const EpisimResult *result, size_t index);

/* How many dimensions and values a variable has, and its units or NULL. */
int episim_result_shape(const EpisimResult *result, const char *variable, size_t *rank,
                        size_t *count, const char **units);

/* The name, the size, and the units or NULL, of one of its dimensions, counted from 0. */
int episim_result_dimension(const EpisimResult *result, const char *variable, size_t axis,
                            const char **name, size_t *size, const char **units);

/* What lies at `index` along a dimension: a number, such as a time, with a NULL label, or else a
 * label, such as an age group, with NaN. `index` counts from 0. */
int episim_result_coordinate(const EpisimResult *result, const char *variable, size_t axis,
                             size_t index, double *number, const char **label);

/* All that the two functions above tell of a dimension, in one call. */
int episim_result_axis(const EpisimResult *result, const char *variable, size_t axis,
                       EpisimAxis *found);

/* Copies `count` values from the position `first` on, counted from 0. The last dimension runs
 * fastest. Asking for values beyond the end is a failure. */
int episim_result_read(const EpisimResult *result, const char *variable, size_t first, size_t count,
                       double *values);

void episim_result_free(EpisimResult *result); /* takes NULL too */

/* A simulation holds the replicas of a model on one device, and moves them on a stretch at a time.
 * It copies the model with its options. If the model has scenarios or sweeps, the replicas of the
 * first point come first. A failure sets *simulation to NULL. */
int episim_simulation_create(const EpisimModel *model, EpisimSimulation **simulation);

/* Gives a parameter one value for all the replicas (`count` is 1), or one for each (`count` is the
 * option "replicas"). It holds from the next advance on, and all that is derived from it follows.
 * Before the first advance it also takes an initial count. After it, a parameter must already have
 * had a value for each replica to be given those, and one that shapes the model cannot change. A
 * failure changes nothing. */
int episim_simulation_set(EpisimSimulation *simulation, const char *name, const double *values,
                          size_t count);

/* Takes every replica to a later value of t, up to the model's end, and records its outputs there.
 * The paths follow the same law as those of episim_run, but are not the same paths.
 * count() covers the time since the last advance. After a replica has failed or the call has been
 * cancelled, restart the simulation or import states. `progress` may be NULL. */
int episim_simulation_advance(EpisimSimulation *simulation, double time, EpisimProgress progress,
                              void *context);

/* Puts the replicas back at the start, with the parameters as they are now. */
int episim_simulation_restart(EpisimSimulation *simulation);

/* The value of t that it has reached, its number of replicas, and the number of elements (strata)
 * of the quantity with this name, which may be NULL. It fills only the outputs that are not NULL.
 */
int episim_simulation_shape(EpisimSimulation *simulation, const char *name, double *time,
                            size_t *replicas, size_t *elements);

/* Copies a compartment or an output as of the last advance or, at the model's end, an outcome or a
 * drawn parameter. `count` is replicas x elements, and the elements run fastest. */
int episim_simulation_observe(EpisimSimulation *simulation, const char *name, double *values,
                              size_t count);

/* The name of each quantity that can be observed or read in turn, and NULL after the last.
 * *is_state, unless that is NULL, says whether it is a compartment or a variable. */
const char *episim_simulation_list(EpisimSimulation *simulation, size_t index, int *is_state);

/* A dimension of such a quantity, counted from 0 and without the replicas. Past the last one, the
 * call succeeds and found->name is NULL. The text lasts until the next change of a parameter. */
int episim_simulation_axis(EpisimSimulation *simulation, const char *name, size_t axis,
                           EpisimAxis *found);

/* The model's output times, as values of t. They last until the next change of a parameter. If the
 * model has dates, t = 0 is found->day_zero, and *unit_days is the length of its unit of time. */
int episim_simulation_times(EpisimSimulation *simulation, EpisimAxis *found, double *unit_days);

/* These copy a compartment or a variable out of the replicas' states, and into them, whether or not
 * the model records it. `count` is replicas x elements, and the elements run fastest. A write
 * before the first advance is an advance to the model's start. A compartment with stages is their
 * sum: those that a write adds enter the first stage, and those that it removes leave all the
 * stages in proportion. Counts must not be negative, and must be whole unless the method's are
 * real. Outputs and events see the new state in the next advance. A write that is refused changes
 * nothing. */
int episim_simulation_read(EpisimSimulation *simulation, const char *name, double *values,
                           size_t count);
int episim_simulation_write(EpisimSimulation *simulation, const char *name, const double *values,
                            size_t count);

/* Gives each replica i the state that replica sources[i] has. `count` is the number of replicas.
 * Copies go on independently of each other. What a replica drew at its start is part of its state,
 * but what episim_simulation_set gave it is not. */
int episim_simulation_copy(EpisimSimulation *simulation, const uint32_t *sources, size_t count);

/* Copies all the states into `bytes`, which has room for *size, and sets *size to what they take.
 * With a NULL `bytes` it only sets *size. They suit a simulation of the same model, method,
 * precision and size, on any device, in the same version of episim. */
int episim_simulation_export(EpisimSimulation *simulation, void *bytes, size_t *size);
int episim_simulation_import(EpisimSimulation *simulation, const void *bytes, size_t size);

void episim_simulation_free(EpisimSimulation *simulation); /* takes NULL too */

/* The rest does what the commands do, without files. The packages for Python and R are built on it.
 * Make the options of a command, hand them to the function that performs it, and free them:
 *
 *     command                  function
 *     "run", "filter", "fit"   episim_model_perform; for "run" also episim_simulation_open
 *     "check"                  episim_model_describe
 *     "show", "plot"           episim_result_describe
 *     "export"                 episim_result_describe or episim_result_table
 *
 * In all of these, `progress` may be NULL, and a failure sets the output to NULL. */

/* An option of a command, as `episim COMMAND --help` describes it. */
typedef struct {
    const char *name;  /* without the dashes in front */
    const char *kind;  /* "flag", "count", "size", "number", "choice", "text", "file", or "list" */
    const char *value; /* what the help calls the value, such as "NAME=VALUE", or "" */
    const char *help;  /* lower case, without a full stop */
    const char *fallback; /* the default, or "" */
    const char *keyword;  /* the name in Python and R, such as "keep_state" or "start_from" */
} EpisimOption;

/* Each option of a command in turn. Past the last one, the call succeeds and option->name is NULL.
 * The text lasts for ever. */
int episim_command_option(const char *command, size_t index, EpisimOption *option);

/* A NULL command gives a set that holds only tables and results, for episim_model_open. */
int episim_options_create(const char *command, EpisimOptions **options);

/* Adds an option, as the command line would. In its name, "_" may stand for "-", and "start_from"
 * for "from". A flag takes "", "true" or "false". An option of the kind "list" adds to its earlier
 * uses: ("set", "beta=0.2"), ("sweep", "beta=0.1,0.2"), ("select", "age=young,old"). */
int episim_options_add(EpisimOptions *options, const char *name, const char *value);

/* Lets `text`, such as a table in CSV, stand in for the file that the model or an option calls
 * `file`. So a table of samples is ("(samples)", csv) here, with the option ("samples",
 * "(samples)"). A name that nothing reads is an error when the options are used. */
int episim_options_file(EpisimOptions *options, const char *file, const char *text);

/* Likewise, lets a result stand in for a file: that of the option "from", or one whose `dataset` a
 * model reads. The result's handle may be freed at any time afterwards. */
int episim_options_result(EpisimOptions *options, const char *file, const EpisimResult *result);

/* Adds the option "set" for a parameter or an initial count that has dimensions. The last axis of
 * `values` runs fastest. Of each axis, only the size, the name or NULL, and the labels or NULL are
 * read. An axis that is named after one of the parameter's dimensions is that dimension, and the
 * others take the remaining ones in order. An axis with labels is joined by them, and one without
 * by position. Among labels, NaN leaves a value out. An axis named "time", whose labels are numbers
 * or dates, makes the parameter a time series. */
int episim_options_array(EpisimOptions *options, const char *name, const EpisimAxis *axes,
                         size_t rank, const double *values);

void episim_options_free(EpisimOptions *options); /* takes NULL too */

/* Like episim_model_parse, or with a NULL `text` like episim_model_load. The model keeps a copy of
 * the files and the results in `data`, which may be NULL, and uses them in every run. */
int episim_model_open(const char *path, const char *text, const EpisimOptions *data,
                      EpisimModel **model);

/* The text of the model's file. It lasts as long as the model. */
const char *episim_model_text(const EpisimModel *model);

/* Runs, filters or fits, as episim_run runs. These options are added to those of the model's handle
 * that the command takes. A fit that has not converged succeeds with a warning, and its result has
 * the attribute "advice". */
int episim_model_perform(const EpisimModel *model, const EpisimOptions *options,
                         EpisimProgress progress, void *context, EpisimResult **result);

/* Like episim_simulation_create, with further options of "run". `progress` hears its warnings. */
int episim_simulation_open(const EpisimModel *model, const EpisimOptions *options,
                           EpisimProgress progress, void *context, EpisimSimulation **simulation);

/* Like episim_simulation_set with one value, for options of "run" that hold only "set". So it takes
 * expressions and arrays too. After the first advance, an element of a matrix that was 0 must stay
 * 0, since the model has left out what it would have coupled. */
int episim_simulation_change(EpisimSimulation *simulation, const EpisimOptions *options);

/* These give what the command prints: a description, JSON with the option "json", SVG for "plot",
 * or CSV for "export". Free the text with episim_text_free. */
int episim_model_describe(const EpisimModel *model, const EpisimOptions *options,
                          EpisimProgress progress, void *context, char **text);
int episim_result_describe(const EpisimResult *result, const EpisimOptions *options,
                           EpisimProgress progress, void *context, char **text);
void episim_text_free(char *text); /* takes NULL too */

/* The table of "export", with labels exactly as the model has them. */
int episim_result_table(const EpisimResult *result, const EpisimOptions *options,
                        EpisimProgress progress, void *context, EpisimTable **table);

enum {
    EPISIM_NUMBERS,
    EPISIM_INTEGERS, /* such as the numbers of replicas; they fit in 53 bits */
    EPISIM_LABELS,   /* each value is a position in `labels`, counted from 0 */
    EPISIM_DATES     /* days since 1970-01-01, with a fraction for the time of day */
};

typedef struct {
    const char *name;
    int kind;
    size_t rows;
    const double *values;      /* NaN for an empty cell */
    const char *const *labels; /* in the model's order */
    size_t label_count;
} EpisimColumn;

/* Each column in turn, and NULL after the last. It lasts as long as the table. */
const EpisimColumn *episim_table_column(const EpisimTable *table, size_t index);
void episim_table_free(EpisimTable *table); /* takes NULL too */

/* The built-in models in turn. Past the last one, the call succeeds and *name is NULL. The text
 * lasts for ever. */
int episim_example(size_t index, const char **name, const char **description);

/* The files of one of them in turn: first the model, and then what episim_options_file must give
 * it. Past the last one, the call succeeds and *file is NULL. The text lasts for ever. */
int episim_example_file(const char *name, size_t index, const char **file, const char **text);

/* What `episim compare` and `episim devices` print, with or without --json. A tolerance of 0 is the
 * default. Results that differ are no failure. Free the text with episim_text_free. */
int episim_result_compare(const EpisimResult *result, const EpisimResult *other, double tolerance,
                          int as_json, char **text);
int episim_devices(int as_json, char **text);

#ifdef __cplusplus
}
#endif

#endif
