export class FuzzyRules {
  static readonly NONE = new FuzzyRules();
  readonly fingerprint: string = '';
  readonly warnings: readonly string[] = [];

  static parse(_yamlText: string): FuzzyRules {
    return FuzzyRules.NONE;
  }
}
