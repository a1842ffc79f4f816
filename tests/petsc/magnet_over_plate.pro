// A magnetised block over a plate, in edge elements without a gauge. With Hertz = 0 it is static.
DefineConstant[Hertz = 0];

Group {
  Magnet = Region[2];
  Plate = Region[3];
  Walls = Region[9];
  Everything = Region[{1, 2, 3}];
}
Function { reluctivity[] = 1 / (4e-7 * Pi); }
Jacobian { { Name Volume; Case { { Region All; Jacobian Vol; } } } }
Integration { { Name Rule; Case { { Type Gauss; Case { { GeoElement Tetrahedron; NumberOfPoints 4; } } } } } }
Constraint { { Name NoFlux; Case { { Region Walls; Value 0; } } } }

FunctionSpace {
  { Name Edges; Type Form1;
    BasisFunction { { Name w; NameOfCoef u; Function BF_Edge; Support Everything; Entity EdgesOf[All]; } }
    Constraint { { NameOfCoef u; EntityType EdgesOf; NameOfConstraint NoFlux; } }
  }
}

Formulation {
  { Name Potential; Type FemEquation;
    Quantity { { Name a; Type Local; NameOfSpace Edges; } }
    Equation {
      Integral { [reluctivity[] * Dof{d a}, {d a}]; In Everything; Jacobian Volume; Integration Rule; }
      Integral { [Vector[0, 0, -1e4], {d a}]; In Magnet; Jacobian Volume; Integration Rule; }
      If (Hertz)
        Integral { DtDof[3e7 * Dof{a}, {a}]; In Plate; Jacobian Volume; Integration Rule; }
      EndIf
    }
  }
}

Resolution {
  { Name Field;
    System { { Name Main; NameOfFormulation Potential; If (Hertz) Type ComplexValue; Frequency Hertz; EndIf } }
    Operation { Generate[Main]; Solve[Main]; PostOperation[Save]; }
  }
}

PostProcessing {
  { Name Results; NameOfFormulation Potential;
    Quantity {
      { Name energy;
        Value { Integral { [reluctivity[] * SquNorm[{d a}] / 2]; In Everything; Jacobian Volume; Integration Rule; } }
      }
    }
  }
}

PostOperation {
  { Name Save; NameOfPostProcessing Results;
    Operation { Print[energy[Everything], OnGlobal, Format Table, File "energy.txt"]; }
  }
}
